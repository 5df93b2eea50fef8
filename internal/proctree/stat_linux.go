package proctree

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// tick is the unit of the times in /proc.
const tick = 10 * time.Millisecond

type status struct {
	parent, group int
	state         string
	// used is the processor time of the process, and of the children that it has waited for.
	used time.Duration
}

// processes yields every process, by its id.
func processes(yield func(int, status) bool) {
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is well-formed
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // a process may end at any time
		// These are the fields of proc_pid_stat(5) after the name, which can hold any character.
		const state, parent, group, firstTime, lastTime = 0, 1, 2, 11, 14
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(fields) <= lastTime {
			continue
		}
		number := func(text string) int { n, _ := strconv.Atoi(text); return n }
		s := status{parent: number(fields[parent]), group: number(fields[group]), state: fields[state]}
		for _, ticks := range fields[firstTime : lastTime+1] {
			s.used += time.Duration(number(ticks)) * tick
		}
		if !yield(number(filepath.Base(filepath.Dir(path))), s) {
			return
		}
	}
}

// GroupUsage describes the group of a process that was started with OwnGroup.
func GroupUsage(leader *os.Process) (u Usage) {
	if syscall.Kill(-leader.Pid, 0) != nil {
		return u // the usual case, which need not search /proc
	}
	for _, s := range processes {
		if s.group == leader.Pid {
			u = Usage{Time: u.Time + s.used, Alive: u.Alive || s.state != "Z", Busy: u.Busy || s.state == "R" || s.state == "D"}
		}
	}
	return u
}
