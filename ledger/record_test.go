package ledger

import (
	"fmt"
	"net/http"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLedger_KeepsEveryFieldOfTheHead(t *testing.T) {
	want := numbered(1)
	want.Status = 201
	for _, part := range []any{&want.Call, &want.Note} {
		for field, value := range reflect.ValueOf(part).Elem().Fields() {
			if value.Kind() == reflect.Bool {
				value.SetBool(true)
			} else {
				value.SetString(strings.Repeat(field.Name, 100))
			}
		}
	}
	l := New(nil)
	l.Add(want)
	got := l.Get(1)
	want.V, want.Seq, want.Time = got.V, got.Seq, got.Time
	assert.Equal(t, want, got)
}

// numbered is an entry of which every part differs from that of any other.
func numbered(n int) Entry {
	text := fmt.Sprint("/repos/acme/shop/issues/", n)
	header := http.Header{"X-Number": {text}}
	return Entry{Call: Call{Path: text}, Header: header, Body: Payload(text), ResponseHeader: header, Response: Payload(text)}
}

func TestLedger_KeepsUnder100BytesOfAnEntryInMemory(t *testing.T) {
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	const entries = 100_000
	l, before := New(nil), live()
	for n := range entries {
		l.Add(numbered(n))
	}
	assert.Less(t, (live()-before)/entries, 100)
	assert.NoError(t, l.Close())
}

func TestLedger_ReadsBackInAnyOrderWithOrWithoutADisk(t *testing.T) {
	for _, dir := range []string{t.TempDir(), filepath.Join(t.TempDir(), "missing")} {
		t.Setenv("TMPDIR", dir)
		const entries = 50_000
		l := New(nil)
		for n := range entries {
			l.Add(numbered(n))
		}
		for i := range 300 {
			n := i * 7919 % entries
			got, want := l.Get(n+1), numbered(n)
			want.V, want.Seq, want.Time = got.V, got.Seq, got.Time
			require.Equal(t, want, got)
		}
		assert.NoError(t, l.Close())
	}
}

func TestLedger_ReportsAFileThatCannotBeReadBack(t *testing.T) {
	l := New(nil)
	l.Add(Entry{Body: make(Payload, segmentSize)})
	require.NoError(t, l.blobs[partBody].close())
	assert.ErrorContains(t, l.CheckCount(0, mustFilter(t, "body~secret")), "read ledger")
}
