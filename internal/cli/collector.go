package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go collects garbage each time that the heap has doubled, from 4 MB. Our heap is usually tiny, so
// that would be hundreds of times a second under load, and once or twice in each short-lived child.
const (
	garbageAllowed = 32 << 20
	smallestHeap   = 4 << 20
)

// paceCollector lets garbageAllowed build up between collections, unless the user has set GOGC. A large heap
// gets as much as a collection has to scan, or half its size: the ledger's records cost nothing to scan.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		paceFor(0, 0)
	}
}

func paceFor(live, scanned uint64) {
	debug.SetGCPercent(int(max(50, 100*max(garbageAllowed, min(scanned, live))/max(live, smallestHeap))))
	runtime.AddCleanup(new(*byte), func(struct{}) { // after the next collection
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
		metrics.Read(sample)
		paceFor(sample[0].Value.Uint64(), sample[1].Value.Uint64())
	}, struct{}{})
}
