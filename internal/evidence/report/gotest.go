package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// goEvent is a line of go test -json: a test event or a build event.
type goEvent struct {
	Action, Package, Test, Output string
	ImportPath, FailedBuild       string
}

// goPackage is one run of a package's tests. The package itself is the test with no name.
type goPackage struct {
	running   map[string]*printed
	hasFailed bool
}

// printed is output that may become a message. It drops the middle of a huge one, as Stable would.
type printed struct{ text []byte }

func (p *printed) add(more string) {
	if p.text = append(p.text, more...); len(p.text) > 32*maxMessage {
		p.text = []byte(ends(string(p.text), maxMessage))
	}
}

// message cuts the text down for good, since many packages may quote one build's.
func (p *printed) message(cut func(string, int) string) string {
	p.text = []byte(cut(string(p.text), maxMessage))
	return string(p.text)
}

type goRun struct {
	packages map[string]*goPackage
	builds   map[string]*printed
	cases    []Case
	// running counts the tests, in all packages, that have begun and not ended.
	running                    int
	messageBytes, messageLimit int
	// cut makes a message of a test's output.
	cut func(text string, limit int) string
}

// maxMessageBytes bounds all messages together, since many packages may quote one build's output.
const maxMessageBytes, usualMessageBytes = 64 << 20, 1 << 20

var errLongMessages = fmt.Errorf("the messages of the cases are longer than the limit of %d MiB in all", maxMessageBytes>>20)

var (
	goStatuses = map[string]Status{"pass": Passed, "bench": Passed, "fail": Failed, "skip": Skipped}
	// goFraming starts the lines that say what the events say already, with a duration.
	goFraming = []string{"=== ", "--- FAIL", "--- PASS", "--- SKIP", "FAIL\n", "FAIL\t", "PASS\n", "ok  \t"}
	// Before Go 1.24, a package that did not build got a plain line and no event.
	goPlainFailure = regexp.MustCompile(`^FAIL\s+(\S+) \[(\w+ failed)\]`)
)

// isGoTest looks at the first line that could be an event. Text from standard error may precede it.
func isGoTest(data []byte) bool {
	for line := range bytes.Lines(data) {
		if line[0] == '{' {
			return gjson.GetBytes(line, "Action").Type == gjson.String
		}
	}
	return false
}

func parseGoTest(data []byte) (*Report, error) {
	if r, err := readGoEvents(data, Stable, usualMessageBytes); !errors.Is(err, errLongMessages) {
		return r, err
	}
	// Stable is the slow part, so this many messages are first held to the limit without it.
	if _, err := readGoEvents(data, Clip, maxMessageBytes); err != nil {
		return nil, err
	}
	return readGoEvents(data, Stable, maxMessageBytes)
}

func readGoEvents(data []byte, cut func(string, int) string, messageLimit int) (*Report, error) {
	run := goRun{packages: map[string]*goPackage{}, builds: map[string]*printed{}, cut: cut, messageLimit: messageLimit}
	number := 0
	for line := range bytes.Lines(data) {
		if err := run.checkLimits(); err != nil {
			return nil, err
		}
		if number++; line[0] != '{' {
			if failure := goPlainFailure.FindSubmatch(line); failure != nil {
				run.cases = append(run.cases, Case{Name: string(failure[1]), Status: Failed, Message: string(failure[2])})
			}
			continue
		}
		var event goEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("line %d: broken go test event: %w", number, err)
		}
		run.add(event)
	}
	for name := range run.packages {
		run.endPackage(name, Failed, "the output ends before the package does")
	}
	if err := run.checkLimits(); err != nil {
		return nil, err
	}
	return New("go test", run.cases), nil
}

// checkLimits counts what has begun as a case, since it becomes one if the output ends.
func (run *goRun) checkLimits() error {
	switch {
	case len(run.cases)+run.running > maxCases || len(run.packages)+len(run.builds) > maxCases:
		return errTooManyCases
	case run.messageBytes > run.messageLimit:
		return errLongMessages
	}
	return nil
}

func (run *goRun) add(event goEvent) {
	if event.ImportPath != "" {
		outputOf(run.builds, event.ImportPath).add(event.Output)
		return
	}
	if event.Action == "start" && run.packages[event.Package] != nil {
		run.endPackage(event.Package, Failed, "the package starts again before it ends")
	}
	pkg := run.packages[event.Package]
	if pkg == nil {
		pkg = &goPackage{running: map[string]*printed{}}
		run.packages[event.Package] = pkg
	}
	switch status, ended := goStatuses[event.Action]; {
	case ended && event.Test == "":
		run.endPackage(event.Package, status, outputOf(run.builds, event.FailedBuild).message(run.cut))
	case ended:
		run.endTest(event.Package, event.Test, status, "")
	case event.Action == "run" && event.Test != "" && pkg.running[event.Test] == nil:
		run.running++
		outputOf(pkg.running, event.Test)
	case event.Action == "output" && !isGoFraming(event.Output):
		// What is printed after a test has ended, such as its panic, goes to the package.
		cmp.Or(pkg.running[event.Test], outputOf(pkg.running, "")).add(event.Output)
	}
}

func outputOf(outputs map[string]*printed, name string) *printed {
	if outputs[name] == nil {
		outputs[name] = &printed{}
	}
	return outputs[name]
}

func isGoFraming(output string) bool {
	output = strings.TrimLeft(output, " ")
	for _, prefix := range goFraming {
		if strings.HasPrefix(output, prefix) {
			return true
		}
	}
	return false
}

func (run *goRun) endTest(name, test string, status Status, reason string) {
	pkg := run.packages[name]
	c := Case{Name: cmp.Or(strings.Trim(name+"."+test, "."), "go test"), Status: status}
	if status != Passed {
		output := cmp.Or(pkg.running[test], &printed{}).text
		c.Message = strings.TrimSpace(run.cut(reason+"\n"+string(output), maxMessage))
		run.messageBytes += len(c.Message)
	}
	pkg.hasFailed = pkg.hasFailed || status == Failed
	if test != "" && pkg.running[test] != nil {
		run.running--
	}
	delete(pkg.running, test)
	run.cases = append(run.cases, c)
}

// endPackage makes the package a case of its own only if it failed and no test takes the blame.
func (run *goRun) endPackage(name string, status Status, reason string) {
	pkg := run.packages[name]
	for test := range pkg.running {
		// A benchmark gets no event when it ends, so its package speaks for it.
		if test != "" {
			run.endTest(name, test, status, "the test did not finish")
		}
	}
	if status == Failed && !pkg.hasFailed {
		run.endTest(name, "", Failed, reason)
	}
	delete(run.packages, name)
}
