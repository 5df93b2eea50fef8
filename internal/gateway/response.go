package gateway

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/internal/gateway/egress"
	"github.com/forgerig/forgerig/internal/gateway/policy"
)

var copyBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (p *passage) unreachable(status int, err error) *policy.Refusal {
	if errors.Is(err, egress.ErrBlocked) {
		return policy.Refuse(http.StatusForbidden, "ssrf_denied", "blocked-address", err.Error())
	}
	refusal := policy.Refuse(status, "upstream_unreachable", "upstream-unreachable", "no answer from "+p.to.host)
	// The cause names ports, which differ from run to run, so only the hint has it.
	refusal.Hint += ": " + p.mask.Text(err.Error())
	return refusal
}

// respond passes a response on as it arrives, with real credentials hidden. A redirect is a response like any other.
func (p *passage) respond(response *http.Response, progress func()) *policy.Refusal {
	x := p.exchange
	bodiless := p.request.Method == http.MethodHead || response.StatusCode == http.StatusNotModified
	if encoding := strings.Join(response.Header["Content-Encoding"], ","); encoding != "" && encoding != "identity" && !bodiless || response.StatusCode < http.StatusOK {
		return policy.Refuse(http.StatusBadGateway, "upstream_unreadable", "upstream-unreadable", "the response is in an encoding that the gateway did not ask for, and cannot search for credentials")
	}
	header := endToEnd(response.Header)
	if !bodiless {
		header.Del("Content-Length") // hiding a credential changes it
	}
	if header["Content-Type"] == nil {
		header["Content-Type"] = nil // or the server would guess one
	}
	p.mask.Header(header)
	maps.Copy(x.Header(), header)
	x.WriteHeader(response.StatusCode)
	if response.ContentLength < 0 && !response.Uncompressed && !bodiless {
		x.Flush() // a stream's first event may be long in coming
	}
	if err := p.copyBody(response, progress); err != nil {
		x.Entry.Rule, x.Entry.Hint, p.cut = "upstream-cut", "the response was cut short: "+p.mask.Text(err.Error()), true
		x.Flush()
	}
	return nil
}

func (p *passage) copyBody(response *http.Response, progress func()) error {
	buffer, _ := copyBuffers.Get().(*[32 << 10]byte)
	defer copyBuffers.Put(buffer)
	for received := int64(0); ; {
		n, err := response.Body.Read(buffer[:])
		received += int64(n)
		progress()
		last := errors.Is(err, io.EOF) || received == response.ContentLength
		if piece := p.mask.Next(buffer[:n], last); len(piece) > 0 {
			if _, err := p.exchange.Write(piece); err != nil {
				return err
			}
		}
		if last {
			return nil
		} else if err != nil {
			return err
		}
		p.exchange.Flush()
	}
}
