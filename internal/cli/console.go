package cli

import (
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/forgerig/forgerig/harness/script"
)

const logEvery = 10 * time.Second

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
	// shown is the width of the line of progress.
	shown      int
	lastLogged time.Duration
}

func newConsole(out io.Writer, total int) *console {
	file, isFile := out.(*os.File)
	terminal := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &console{out: out, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == "", start: time.Now(), total: total}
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
	if result.Sweep != nil {
		fmt.Fprintln(c.out, "    ", result.Sweep)
	}
	for line := range strings.Lines(result.Details()) {
		fmt.Fprintln(c.out, strings.TrimRight("     "+line, " \n"))
	}
	c.done++
	c.showProgress("")
}

// showSweep reports a sweep's progress: at each run on a terminal, and now and then in a log.
func (c *console) showSweep(scenario script.Scenario, done, total int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.terminal {
		c.clearProgress()
		c.showProgress(fmt.Sprintf(", sweeping %.40s: %d of %d", path.Base(scenario.Name), done, total))
	} else if elapsed := time.Since(c.start); elapsed-c.lastLogged > logEvery {
		c.lastLogged = elapsed
		fmt.Fprintf(c.out, "sweeping %s: %d of %d\n", scenario.Name, done, total)
	}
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

func (c *console) showProgress(detail string) {
	if c.terminal {
		c.shown, _ = fmt.Fprintf(c.out, "%d of %d done%s", c.done, c.total, detail)
	}
}

func (c *console) clearProgress() {
	if c.terminal {
		fmt.Fprint(c.out, "\r"+strings.Repeat(" ", c.shown)+"\r")
	}
}
