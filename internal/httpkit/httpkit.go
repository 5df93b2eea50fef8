// Package httpkit has the pieces of HTTP that the rig's servers and the pipeline's share.
package httpkit

import (
	"mime"
	"net/http"
	"net/netip"
	"strings"

	"github.com/forgerig/forgerig/internal/plainjson"
)

// IsLoopback reports whether a host is localhost or a loopback address.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// Bearer returns the request's bearer token, or nothing if it has none.
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// MediaType returns the Content-Type in lower case, without its parameters.
func MediaType(header http.Header) string {
	name, _, _ := mime.ParseMediaType(header.Get("Content-Type")) // a bad parameter still leaves the name
	return name
}

// JSONType is the Content-Type that most of the real services answer with.
const JSONType = "application/json; charset=utf-8"

// WriteJSON answers with a value that cannot fail to encode, such as a fixed struct.
func WriteJSON(w http.ResponseWriter, status int, value any) {
	body, _ := plainjson.Marshal(value)
	WriteEncoded(w, status, body)
}

// WriteEncoded answers with JSON that is already encoded.
func WriteEncoded(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", JSONType)
	w.WriteHeader(status)
	_, _ = w.Write(body) // nothing can be done for a client that has left
}
