package httpkit

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBearer_TakesOnlyItsOwnScheme(t *testing.T) {
	for header, want := range map[string]string{"Bearer a": "a", "bearer  a": "a", "Bearer": "", "token a": "", "a": "", "": ""} {
		assert.Equal(t, want, Bearer(&http.Request{Header: http.Header{"Authorization": {header}}}), header)
	}
}

func TestIsLoopback_GoesByTheWholeName(t *testing.T) {
	for host, want := range map[string]bool{"LocalHost": true, "127.0.0.2": true, "::1": true, "localhost.example": false, "0.0.0.0": false, "": false} {
		assert.Equal(t, want, IsLoopback(host), host)
	}
}
