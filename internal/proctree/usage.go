package proctree

import "time"

// Usage is what a group of processes has done, and is doing.
type Usage struct {
	// Time is the processor time that it has used.
	Time time.Duration
	// Alive is set if any of it has not ended, and Busy if any of it has or wants the processor or a disk.
	Alive, Busy bool
}
