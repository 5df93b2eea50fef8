package script

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/forgerig/forgerig/harness"
)

// testscript's built-in commands cannot be replaced or hooked. So it is given a copy of the script
// in which our commands carry a mark, and each line follows one that announces its number.
const (
	mark     = "\u2063" // invisible, and refused in the scripts that people write
	lineHook = mark + "@"
)

func compile(lines []line) []byte {
	var out strings.Builder
	for _, l := range lines {
		text := l.text
		if l.command != "" {
			// The first hook is for a condition that is itself a mistake; the second checks the line.
			if l.conditions != "" {
				fmt.Fprintf(&out, "%s %d only\n", lineHook, l.number)
			}
			fmt.Fprintf(&out, "%s%s %d\n", l.conditions, lineHook, l.number)
			if _, ours := lookupCommand(l.command); ours {
				text = text[:l.commandAt] + mark + text[l.commandAt:]
			}
		}
		out.WriteString(text + "\n")
	}
	return []byte(out.String())
}

// markedCommands returns the commands under the names that compile gives them.
func (s *Session) markedCommands() map[string]func(*testscript.TestScript, bool, []string) {
	marked := map[string]func(*testscript.TestScript, bool, []string){lineHook: s.enterLine}
	for name, c := range commandTable() {
		marked[mark+name] = func(_ *testscript.TestScript, negated bool, args []string) {
			if !c.keepsOutput {
				s.Stdout() // or a later `stdout` would check what an earlier command printed
				s.output = output{line: s.current}
			}
			asserted := len(s.lastAssertions)
			c.run(s, negated, args)
			if len(s.lastAssertions) == asserted && !c.keepsOutput && !(harness.Command{Args: append([]string{name}, args...)}).Observes() {
				s.lastAssertions = nil // the script has moved on
			}
		}
	}
	return marked
}

// cleanLog takes the traces of compile, and testscript's own verdict, out of a transcript.
func cleanLog(log string) string {
	noise := regexp.MustCompile(`(?m)^(> .*` + lineHook + ` \d+( only)?|WORK=.*|PASS)\n|(^#.*) \(\d+\.\d+s\)$`)
	return strings.TrimSpace(strings.ReplaceAll(noise.ReplaceAllString(log, "$3"), mark, ""))
}
