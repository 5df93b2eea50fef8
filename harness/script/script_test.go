package script

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/harness"
)

func TestMain(m *testing.M) {
	Main(m,
		Program("greeter", func() { _, _ = os.Stdout.WriteString("hello " + os.Getenv("WHO") + "\n") }),
		Command("choose", func(s *Session, args []string) { s.Setenv("WHO", args[0]) }),
	)
}

// runText runs a scenario given as text, and returns its result and the file's text afterwards.
func runText(t *testing.T, options Options, text string) (Result, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.txtar")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	result := NewTestRunner(t, options).Run(t.Context(), Scenario{Name: "s", File: path})
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	return result, string(after)
}

func TestRun_WithExtensions(t *testing.T) {
	result, _ := runText(t, Options{}, "choose ann\nexec greeter\nstdout '^hello ann$'\n")
	assert.Equal(t, Passed, result.Status, result.Details())
}

func TestRun_SameResultHoweverTheFileWasSaved(t *testing.T) {
	const text = "# phase\nexec cat a\ncmp stdout b\n\nstdout three\n-- a --\none\ntwo\n-- b --\none\ntwo\n"
	want, _ := runText(t, Options{}, text)
	require.Equal(t, 5, want.Line, want.Details())
	got, _ := runText(t, Options{}, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
	assert.Equal(t, []any{want.Status, want.Line, want.Log}, []any{got.Status, got.Line, got.Log})
}

func TestRun_TimeoutShowsTheOutputSoFar(t *testing.T) {
	result, _ := runText(t, Options{Timeout: 2 * time.Second}, "! exec sh -c 'echo started; sleep 600 & sleep 600'\n")
	assert.Equal(t, Failed, result.Status)
	assert.Contains(t, result.Message, "s.txtar:1: the scenario timed out after 2s, while sh was running")
	assert.Contains(t, result.Log, "[stdout]\nstarted")
}

func TestRun_UpdateRewritesOnlyAScenarioThatPasses(t *testing.T) {
	const text = "exec echo new\r\ncmp stdout want\r\nstdout WORD\r\n-- want --\r\nold\r\n-- other --\r\nkept\r\n"
	failing := strings.Replace(text, "WORD", "absent", 1)
	result, after := runText(t, Options{Update: true}, failing)
	assert.Equal(t, Failed, result.Status)
	assert.Equal(t, failing, after)

	passing := strings.Replace(text, "WORD", "new", 1)
	result, after = runText(t, Options{Update: true}, passing)
	assert.True(t, result.Updated, result.Details())
	assert.Equal(t, strings.Replace(passing, "old", "new", 1), after)
}

func TestRun_GivesNoHintThatDoesNotApply(t *testing.T) {
	result, _ := runText(t, Options{}, "port PORT\nexec sh -c 'sleep 0.1; exit 3' &\nready localhost:$PORT\n")
	assert.Contains(t, result.Message, "never became ready")
	assert.NotContains(t, result.Message, "host_ports")

	const read = "exec curl -sS -o /dev/null -H 'Authorization: Bearer '$GITHUB_TOKEN https://api.github.com/repos/acme/shop/pulls/1\n"
	result, _ = runText(t, Options{}, read+"ledger has github POST /repos/acme/shop/issues/1/labels\n")
	assert.Contains(t, result.Details(), "no request matches")
	assert.NotContains(t, result.Details(), "mergeable")
	result, _ = runText(t, Options{}, read+"ledger has github PUT /repos/acme/shop/pulls/1/merge\n")
	assert.Contains(t, result.Details(), "mergeable is null")
}

func TestRun_NegationDoesNotHoldThroughASlip(t *testing.T) {
	for text, want := range map[string]string{
		"exec echo 'by helper[bot]'\n! stdout 'helper[bot]'":                       `write helper\[bot\]`,
		"! grep 'cost (usd)' out\n-- out --\ncost (usd)":                           `write cost \(usd\)`,
		"exec echo\nstdout ''":                                                     "matches anything",
		"! exists *.json\n-- a.json --":                                            "a.json does",
		"! exec sh -eu bto.sh":                                                     "cannot run bto.sh",
		"! exec sh ./bto":                                                          "cannot run ./bto",
		"! exec sh bot.sh\n-- bot.sh --\nif then":                                  "could not be loaded",
		`! exec sh -c 'echo "ModuleNotFoundError: No module named x" >&2; exit 1'`: "could not be loaded",

		// These are as they are meant.
		"exec echo 'by helper[bot]'\n! stdout 'other[bot]'\n! exists *.json": "",
		"! exec sh -c 'cat gone.sh'":                                         "",
		"! exec sh bot.sh\nstatus 2\n-- bot.sh --\nif then":                  "",
	} {
		result, _ := runText(t, Options{}, text+"\n")
		assert.Equal(t, want == "", result.Status == Passed, text)
		assert.Contains(t, result.Message, want)
	}
}

func TestRun_TranscriptHoldsNoSecret(t *testing.T) {
	result, _ := runText(t, Options{Verbose: true}, "# Print it.\n[!short] exec echo $GITHUB_TOKEN\n")
	assert.Equal(t, "# Print it.\n> [!short] exec echo $GITHUB_TOKEN\n[stdout]\n<token:alice>", result.Log)
}

func TestRun_RequireSkipsUnlessRequired(t *testing.T) {
	t.Setenv("FORGERIG_REQUIRE", "")
	result, _ := runText(t, Options{}, "require no-such-client\nexec false\n")
	assert.Equal(t, []any{Skipped, "no-such-client is not on PATH"}, []any{result.Status, result.Message})

	t.Setenv("FORGERIG_REQUIRE", "docker,clients")
	result, _ = runText(t, Options{}, "require no-such-client\n")
	assert.Equal(t, Failed, result.Status)
}

func TestRun_SkippedIfNoLineRuns(t *testing.T) {
	result, _ := runText(t, Options{}, "[exec:no-such-client] exec false\n")
	assert.Equal(t, Skipped, result.Status)
}

func TestRecheck_FailsAnAssertionThatHeldByComingEarly(t *testing.T) {
	rig := harness.New(t)
	ended := &process{done: make(chan struct{})}
	close(ended.done)
	ended.signalled.Store(true)
	s := &Session{Rig: rig.Rig, ctx: t.Context(), background: []*process{ended}}
	s.lastAssertions = []assertion{{7, harness.Command{Args: []string{"ledger", "has", "github"}, Negate: true}}}
	_, err := s.checkEnding()
	require.NoError(t, err)

	resp, err := rig.Client().Get("https://api.github.com/repos/acme/shop")
	require.NoError(t, err)
	require.NoError(t, resp.Body.Close())
	line, err := s.checkEnding()
	assert.Equal(t, 7, line)
	assert.ErrorContains(t, err, "held only until a background program got further")
}

func TestDocs_ListEveryCommand(t *testing.T) {
	manual, err := os.ReadFile("../../docs/scripts.md")
	require.NoError(t, err)
	for _, name := range commandNames() {
		if _, added := extensions.commands[name]; !added {
			assert.Regexp(t, "(?m)^\\|.*`"+name+"[ `]", string(manual))
		}
	}
}

func FuzzParseScript(f *testing.F) {
	for _, seed := range []string{"[unix] ! exec a 'b''c' $D &e&", "! ", "exec ''\"", "[a]", "stdout a#b", "exec \xff="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		archive, err := fixtures.ParseArchive("s", []byte(text))
		if err != nil {
			return
		}
		if lines, err := parseScript(archive); err != nil {
			assert.Regexp(t, `^s:\d+: `, err.Error())
		} else {
			assert.Contains(t, string(compile(lines)), lineHook)
		}
	})
}

func TestShorten(t *testing.T) {
	got := shorten(strings.Repeat("é", shownColumns) + strings.Repeat("\nline", shownLines+4) + "\nlast")
	assert.True(t, strings.HasPrefix(got, strings.Repeat("é", shownColumns/2)+" (1000 more bytes; -v shows them)\n"))
	assert.Contains(t, got, "\n(6 more lines; -v shows them)\n")
	assert.True(t, strings.HasSuffix(got, "\nlast"))
}
