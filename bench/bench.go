package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/forgerig/forgerig/internal/tempdir"
)

// bench is what one row has to clean up.
type bench struct {
	dir      string
	cleanups []func()
}

// failure ends a row, as Fatal ends a test: a figure that was taken over an error means nothing.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(ok bool, format string, args ...any) {
	if !ok {
		check(fmt.Errorf(format, args...))
	}
}

// attempt runs a row, and returns the failure that ended it, if any.
func attempt(run func(*bench)) (err error) {
	defer func() {
		cause := recover()
		if failed, ok := cause.(failure); ok {
			err = failed.error
		} else if cause != nil {
			panic(cause)
		}
	}()
	b := &bench{dir: must(os.MkdirTemp("", "forgerig-bench-"))}
	defer func() {
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
		check(tempdir.Remove(b.dir))
	}()
	run(b)
	return nil
}

func (b *bench) cleanup(f func()) { b.cleanups = append(b.cleanups, f) }

// write makes a file in the row's folder, and returns its path.
func (b *bench) write(name, text string) string {
	path := filepath.Join(b.dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

// medians takes each measurement in turn, n times over, so that a busy moment falls on all alike.
func medians[T ~int64 | ~float64](n int, measurements ...func() T) []T {
	samples := make([][]T, len(measurements))
	for range n {
		for i, measure := range measurements {
			samples[i] = append(samples[i], measure())
		}
	}
	var middles []T
	for _, s := range samples {
		slices.Sort(s)
		middles = append(middles, s[len(s)/2])
	}
	return middles
}

func median(n int, measure func() time.Duration) time.Duration { return medians(n, measure)[0] }

// line is one line of the table.
type line struct {
	work, ours, beside string
	ratio              float64
	// A line has one of these targets for its ratio, or none.
	atLeast, atMost float64
}

func (l line) print() {
	ratio, target := "", ""
	if l.ratio > 0 {
		ratio = fmt.Sprintf("%.2f", l.ratio)
	}
	verdict := map[bool]string{true: "met", false: "**missed**"}
	if l.atLeast > 0 {
		target = fmt.Sprintf("≥ %g: %s", l.atLeast, verdict[l.ratio >= l.atLeast])
	} else if l.atMost > 0 {
		target = fmt.Sprintf("≤ %g: %s", l.atMost, verdict[l.ratio <= l.atMost])
	}
	fmt.Printf("| %s | %s | %s | %s | %s |\n", l.work, l.ours, l.beside, ratio, target)
}

// report prints a time that has nothing beside it.
func report(work string, ours time.Duration) { line{work: work, ours: brief(ours)}.print() }

// compare prints a time beside another, and the most that their ratio should be, unless that is 0.
func compare(work string, ours time.Duration, name string, other time.Duration, atMost float64) {
	line{work: work, ours: brief(ours), beside: name + " " + brief(other), ratio: float64(ours) / float64(other), atMost: atMost}.print()
}

func compareMemory(work string, used, limit float64) {
	line{work: work, ours: megabytes(used), beside: "limit " + megabytes(limit), ratio: used / limit, atMost: 1}.print()
}

func megabytes(n float64) string { return fmt.Sprintf("%.3g MB", n) }

// brief keeps three digits of a time.
func brief(d time.Duration) string {
	unit := time.Nanosecond
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}
