package ledger

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLedger_KeepsEveryBodyOfConcurrentWritersPastTheSpill(t *testing.T) {
	l := New(nil)
	padding := strings.Repeat("x", segmentSize/50)
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			for i := range 100 {
				l.Add(Entry{Call: Call{Path: fmt.Sprintf("/%d/%d", writer, i)}, Body: fmt.Appendf(nil, "/%d/%d%s", writer, i, padding)})
			}
		})
	}
	writers.Wait()
	require.Equal(t, 800, l.Len())
	for e := range l.All() {
		require.Equal(t, e.Path+padding, string(e.Body))
	}
	require.NotNil(t, l.blobs[partBody].file)
	assert.NoError(t, l.Close())
}

func TestWait_ReturnsForAnAnsweredOrHeldRequestOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(nil)
		returned := map[string]chan error{"github": make(chan error, 1), "status=201": make(chan error, 1), "linear": make(chan error, 1)}
		ctx, cancel := context.WithCancel(t.Context())
		for text, done := range returned {
			go func() { done <- l.Wait(ctx, 1, mustFilter(t, text)) }()
		}
		e := Entry{Call: Call{Service: GitHub}}
		l.Begin(&e)
		synctest.Wait()
		assert.Empty(t, returned["github"])

		l.Update(&e)
		assert.NoError(t, <-returned["github"])
		synctest.Wait()
		assert.Empty(t, returned["status=201"])

		e.Status = 201
		l.Finish(&e)
		assert.NoError(t, <-returned["status=201"])
		cancel()
		assert.ErrorIs(t, <-returned["linear"], context.Canceled)
	})
}

// spyWriter calls a function just before the client is given any bytes.
type spyWriter struct {
	*httptest.ResponseRecorder
	before func()
}

func (w spyWriter) Write(p []byte) (int, error) {
	w.before()
	return w.ResponseRecorder.Write(p)
}

func TestExchange_RecordsBeforeTheClientHasTheResponse(t *testing.T) {
	for _, streamed := range []bool{false, true} {
		l := New(nil)
		var recorded []string
		client := spyWriter{httptest.NewRecorder(), func() { recorded = append(recorded, string(l.Get(1).Response)) }}
		x := Begin(l, client, Entry{})
		x.WriteHeader(http.StatusCreated)
		fmt.Fprint(x, "one ")
		if streamed {
			x.Flush()
		}
		fmt.Fprint(x, "two")
		x.Finish()
		assert.Equal(t, "one two", recorded[len(recorded)-1], "streamed: %v", streamed)
		assert.Equal(t, "one two", client.Body.String())
		assert.Equal(t, http.StatusCreated, l.Get(1).Status)
	}
}

func TestAssertions_ExplainAFailure(t *testing.T) {
	l := New(nil)
	l.Add(Entry{Call: Call{Service: Inference, Method: "POST", Path: "/v1/messages"}, Status: 200})
	l.Add(comment(`{"body":"Thanks"}`))
	const line = "  #2 github POST /repos/acme/shop/issues/1/comments?a=1&a=2&b=x%20y 201 actor=reviewer[bot]"

	assert.EqualError(t, l.CheckHas(mustFilter(t, "github body.body=Thanks!")),
		"no request matches: github body.body=Thanks!\nnearest:\n"+line+"\n      body.body is \"Thanks\", want \"Thanks!\"")
	assert.ErrorContains(t, l.CheckHas(mustFilter(t, "github body.bdy=x")), `body.bdy is absent (did you mean "body"?)`)
	assert.EqualError(t, l.CheckCount(0, mustFilter(t, "github")), "want 0 requests, found 1: github\nmatching:\n"+line)

	github, inference := mustFilter(t, "github"), mustFilter(t, "inference")
	assert.NoError(t, l.CheckOrder(inference, github))
	assert.ErrorContains(t, l.CheckOrder(github, inference), "step 2 of the order does not come after step 1")
	assert.Error(t, l.CheckOrder(github, github), "one request cannot be two steps")
}

func TestText_IsTheSameInEveryRun(t *testing.T) {
	e := comment(`{"at": "2027-01-02T03:04:05.6Z", "url": "https://127.0.0.1:4321/x"}`)
	e.Query = "since=2027-01-02T03%3A04%3A05Z"
	assert.Equal(t, "github POST /repos/acme/shop/issues/1/comments?since=<time> 201 actor=reviewer[bot]\n"+
		`    {"at":"<time>","url":"https://127.0.0.1:<port>/x"}`+"\n", e.Text())
}

func TestJSON_RoundTripsWithoutSecrets(t *testing.T) {
	const token = "ghp_0123456789abcdefghijklmnopqrstuvwxyz"
	l := New(nil)
	e := comment(`{"body":"my ` + token + `"}`)
	e.Header = http.Header{"Authorization": {"token " + token}, "X-Api-Key": {"somebody's real key"}}
	e.Response = Payload("plain text")
	l.Add(e)
	l.Secrets.Add(Secret{Name: "token:alice", Value: token, Service: GitHub})

	var file bytes.Buffer
	require.NoError(t, l.WriteJSON(&file, Everything()))
	assert.Contains(t, file.String(), `"body":{"body":"my <token:alice>"}`)
	assert.Contains(t, file.String(), `{"Authorization":["token <token:alice>"],"X-Api-Key":["<unknown credential>"]}`)
	read, err := ReadJSON(&file)
	require.NoError(t, err)
	assert.Equal(t, slices.Collect(l.All()), read)

	assert.Equal(t, 1, l.Count(mustFilter(t, "header.authorization~<token:alice>")))
	assert.NotContains(t, l.CheckHas(mustFilter(t, "body.body="+token)).Error(), token)

	_, err = ReadJSON(strings.NewReader(`{"v":2}`))
	assert.ErrorContains(t, err, "format version 2")
}
