package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/forgerig/forgerig/harness/script"
)

var statusLabels = map[script.Status]struct {
	text   string
	colour int
}{
	script.Passed:  {"ok", 32},
	script.Failed:  {"FAIL", 31},
	script.Skipped: {"skip", 33},
	script.Invalid: {"INVALID", 31},
}

// console prints results as they come. On a terminal it keeps a line of progress below them.
type console struct {
	out              io.Writer
	terminal, colour bool
	start            time.Time

	mu          sync.Mutex
	done, total int
}

func newConsole(out io.Writer, total int) *console {
	file, isFile := out.(*os.File)
	terminal := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	c := &console{out: out, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == "", start: time.Now(), total: total}
	c.showProgress()
	return c
}

func (c *console) show(result script.Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clearProgress()
	label := statusLabels[result.Status]
	text := fmt.Sprintf("%-4s", label.text)
	if c.colour {
		text = fmt.Sprintf("\x1b[%dm%s\x1b[0m", label.colour, text)
	}
	if result.Updated {
		result.Name += " (updated)"
	}
	fmt.Fprintf(c.out, "%s %s (%.2fs)\n", text, result.Name, result.Duration.Seconds())
	for line := range strings.Lines(result.Details()) {
		fmt.Fprintln(c.out, strings.TrimRight("     "+line, " \n"))
	}
	c.done++
	c.showProgress()
}

func (c *console) summarise(results []script.Result, backend string) {
	c.clearProgress()
	counts := countStatuses(results)
	summary := fmt.Sprintf("%d passed, %d failed", counts[script.Passed], counts[script.Failed])
	for _, status := range []script.Status{script.Invalid, script.Skipped} {
		if counts[status] > 0 {
			summary += fmt.Sprintf(", %d %s", counts[status], status)
		}
	}
	fmt.Fprintf(c.out, "%s in %.2fs on the %s backend\n", summary, time.Since(c.start).Seconds(), backend)
}

func (c *console) showProgress() {
	if c.terminal {
		fmt.Fprintf(c.out, "%d of %d done", c.done, c.total)
	}
}

func (c *console) clearProgress() {
	if c.terminal {
		fmt.Fprint(c.out, "\r"+strings.Repeat(" ", 30)+"\r")
	}
}
