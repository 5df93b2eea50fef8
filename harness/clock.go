package harness

import (
	"sync/atomic"
	"time"
)

// Clock is the stubs' time: real time plus an offset. The program under test keeps the real one.
type Clock struct {
	offset atomic.Int64
}

// Now returns the stubs' time.
func (c *Clock) Now() time.Time { return time.Now().Add(time.Duration(c.offset.Load())) }

// Advance moves the stubs' time forward.
func (c *Clock) Advance(d time.Duration) { c.offset.Add(int64(d)) }
