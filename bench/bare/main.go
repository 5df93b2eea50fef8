// Command bare is the benchmark's yardstick: a Go TLS server that does nothing but answer /N with N bytes.
// It prints its address and its certificate.
package main

import (
	"crypto/tls"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"strconv"

	"github.com/forgerig/forgerig/certgen"
)

var filler [1 << 20]byte

func main() {
	flag.Parse() // with -h it ends at once, which times a container's start
	ca, err := certgen.NewCA()
	if err != nil {
		log.Fatal(err)
	}
	leaf, err := ca.Leaf("127.0.0.1")
	if err != nil {
		log.Fatal(err)
	}
	l, err := tls.Listen("tcp4", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{*leaf}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("https://%s\n%s", l.Addr(), ca.CertPEM())
	log.Fatal(http.Serve(l, http.HandlerFunc(answer)))
}

func answer(w http.ResponseWriter, r *http.Request) {
	size, err := strconv.Atoi(r.URL.Path[1:])
	if err != nil || size < 0 || size > len(filler) {
		http.NotFound(w, r)
		return
	}
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", r.URL.Path[1:])
	_, _ = w.Write(filler[:size])
}
