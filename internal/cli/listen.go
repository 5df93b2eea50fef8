package cli

import (
	"crypto/tls"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/forgerig/forgerig/internal/gateway/control"
)

// listenFlags are those of a server whose clients send credentials.
type listenFlags struct{ listen, certFile, keyFile string }

func (f *listenFlags) register(cmd *cobra.Command, address string) {
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", address, "the `address` to serve on; any but loopback needs TLS")
	flags.StringVar(&f.certFile, "tls-cert", "", "the PEM `file` of the server's certificate")
	flags.StringVar(&f.keyFile, "tls-key", "", "the PEM `file` of its key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
}

func (f *listenFlags) open() (net.Listener, string, error) {
	if f.certFile == "" {
		if control.CheckURL("http://"+f.listen) != nil {
			return nil, "", fmt.Errorf("--listen %s is not a loopback address and port, so it needs --tls-cert and --tls-key", f.listen)
		}
		l, err := net.Listen("tcp", f.listen)
		if err != nil {
			return nil, "", err
		}
		return l, "http://" + l.Addr().String(), nil
	}
	pair, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
	if err != nil {
		return nil, "", fmt.Errorf("read %s and %s: %w", f.certFile, f.keyFile, err)
	}
	l, err := tls.Listen("tcp", f.listen, &tls.Config{Certificates: []tls.Certificate{pair}})
	if err != nil {
		return nil, "", err
	}
	return l, "https://" + l.Addr().String(), nil
}
