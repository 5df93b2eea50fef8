package report

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/ledger"
)

func encode(t *testing.T, c Case, l *ledger.Ledger) string {
	c.Record(l)
	c.Stabilise()
	data, err := JSON(c)
	require.NoError(t, err)
	return string(data)
}

func TestTimesAndPortsLeaveNoTrace(t *testing.T) {
	run := func(when, port, unix string) string {
		l := ledger.New(nil)
		item := fmt.Sprintf(`{"at":%q,"url":"https://127.0.0.1:%s/x","created":%s}`, when, port, unix)
		for _, n := range []int{1, 30, 30_000} {
			l.Add(ledger.Entry{
				Call:     ledger.Call{Service: ledger.Stray, Host: "localhost:" + port, Query: "since=" + when},
				Header:   http.Header{"X-Request-Id": {unix}},
				Response: ledger.Payload("[" + strings.Repeat(item+",", n) + "0]"),
			})
		}
		return encode(t, Case{Message: "dial 127.0.0.1:" + port, Log: "# phase (0." + port + "s)"}, l)
	}
	assert.Equal(t, run("2026-01-02T03:04:05Z", "4000", "1767322800"), run("2027-11-12T13:14:15.123456789+02:00", "54321", "1826018055"))
}

func TestLargeLedgerGivesSmallReport(t *testing.T) {
	l := ledger.New(nil)
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	for i := range 1000 {
		call := ledger.Call{Service: ledger.GitHub, Method: "POST", Path: fmt.Sprintf("/issues/%d/%040x...main", i, i), Write: true}
		l.Add(ledger.Entry{Call: call, Body: ledger.Payload(strings.Repeat("long ", 20_000))})
	}
	l.Add(ledger.Entry{Call: ledger.Call{Service: ledger.GitHub, Origin: ledger.OriginScript}})
	c := Case{Status: Failed, NearMisses: []NearMiss{{Seq: 500}}}
	assert.Less(t, len(encode(t, c, l)), 256<<10)

	c.Record(l)
	assert.Equal(t, []Endpoint{{Target{Service: "github", Method: "POST", Path: "/issues/*/*...main", Write: true}, 1000}}, c.Ledger.Endpoints)
	miss := c.Ledger.Requests[maxRequests/2]
	assert.Equal(t, 500, miss.Seq)
	assert.Contains(t, miss.Body, cutMark)
}
