package evidence_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/evidence"
	"github.com/forgerig/forgerig/internal/evidence/report"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// inFolder moves to a new folder with two reports, and returns options that ask for every output.
func inFolder(t *testing.T) evidence.Options {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("base.json", []byte(`{"pack":"rig","case_results":[{"case":"a","status":"passed"}]}`), 0o600))
	require.NoError(t, os.WriteFile("now.json", []byte(`{"case_results":[{"case":"a","status":"failed","message":"<é> & 😀"}]}`), 0o600))
	return evidence.Options{
		Baseline: "base.json", Current: "now.json", Policy: "new-failures", Dir: "out/bundle", StepSummary: "step.md",
		JSON: "out/bundle/triage.json", Markdown: "out/t.md", JUnit: "out/x/junit.xml", HTML: "page.html",
	}
}

// tree returns the content of every file below the working folder, and "/" for each folder.
func tree(t *testing.T) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if files[filepath.ToSlash(path)] = "/"; err == nil && entry.Type().IsRegular() {
			files[filepath.ToSlash(path)] = read(t, path)
		}
		return err
	}))
	return files
}

func TestSameInputsGiveSameBytes(t *testing.T) {
	var trees []map[string]string
	for range 2 {
		_, err := evidence.Compare(inFolder(t))
		require.NoError(t, err)
		trees = append(trees, tree(t))
	}
	assert.Equal(t, trees[0], trees[1])
	assert.Len(t, trees[0], 4+2+8, "folders, inputs and outputs, and nothing else")
}

func TestBundle(t *testing.T) {
	_, err := evidence.Compare(inFolder(t))
	require.NoError(t, err)

	var manifest struct {
		Files  []string
		SHA256 map[string]string
	}
	require.NoError(t, json.Unmarshal([]byte(read(t, "out/bundle/manifest.json")), &manifest))
	require.Equal(t, []string{"manifest.json", "summary.txt", "triage.json", "triage.md"}, manifest.Files)
	for _, name := range manifest.Files[1:] {
		assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, "out/bundle/"+name)))), manifest.SHA256[name])
	}
	assert.Contains(t, read(t, "out/bundle/triage.json"), `"current_message": "<\u00e9> & \ud83d\ude00"`)

	for _, name := range []string{"manifest.json", "triage.json"} {
		var generic any
		text := read(t, "out/bundle/"+name)
		require.NoError(t, json.Unmarshal([]byte(text), &generic))
		sorted, err := report.JSON(generic)
		require.NoError(t, err)
		assert.Equal(t, string(sorted), text, "the keys are sorted")
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	for want, spoil := range map[string]func(o *evidence.Options){
		"read the baseline: open absent.json": func(o *evidence.Options) { o.Baseline = "absent.json" },
		`did you mean "new-failures"`:         func(o *evidence.Options) { o.Policy = "new-failure" },
		`unknown locale "fr"`:                 func(o *evidence.Options) { o.Locale = "fr" },
		"not a directory":                     func(o *evidence.Options) { o.HTML = "base.json/page.html" },
		"mkdir now.json":                      func(o *evidence.Options) { o.StepSummary = "now.json/step.md" },
		"write .: it is a folder":             func(o *evidence.Options) { o.JUnit = "." },
		"one of the inputs":                   func(o *evidence.Options) { o.JSON = "./now.json" },
		"two different outputs":               func(o *evidence.Options) { o.HTML = "out/bundle/triage.md" },
		"one is the folder of the other":      func(o *evidence.Options) { o.HTML = "out/bundle" },
		"file name too long":                  func(o *evidence.Options) { o.StepSummary = fmt.Sprintf("%0300d", 1) },
	} {
		t.Run(want, func(t *testing.T) {
			options := inFolder(t)
			spoil(&options)
			before := tree(t)
			_, err := evidence.Compare(options)
			assert.ErrorContains(t, err, want)
			assert.Equal(t, before, tree(t))
		})
	}
}

func TestFailedWriteKeepsTheOldBundle(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has /dev/full")
	}
	options := inFolder(t)
	_, err := evidence.Compare(options)
	require.NoError(t, err)
	before := tree(t)

	options.Current, options.JUnit = "base.json", "/dev/full"
	_, err = evidence.Compare(options)
	assert.ErrorContains(t, err, "no space left")
	assert.Equal(t, before, tree(t))
}

func TestLinkInBundleIsNotFollowed(t *testing.T) {
	options := inFolder(t)
	require.NoError(t, os.MkdirAll(options.Dir, 0o700))
	require.NoError(t, os.Symlink("../../elsewhere", "out/bundle/triage.md"))
	_, err := evidence.Compare(options)
	assert.ErrorContains(t, err, "a link or a folder is in the way")
	assert.NoFileExists(t, "elsewhere")
}

// manyCases writes two reports in which every tenth case breaks.
func manyCases(t testing.TB, n int) evidence.Options {
	dir := t.TempDir()
	options := evidence.Options{
		Baseline: filepath.Join(dir, "base.json"), Current: filepath.Join(dir, "now.json"), Policy: "new-failures",
		Dir: dir, JUnit: filepath.Join(dir, "junit.xml"), HTML: filepath.Join(dir, "page.html"), StepSummary: filepath.Join(dir, "step.md"),
	}
	cases := make([]report.Case, n)
	for i := range cases {
		cases[i] = report.Case{Name: fmt.Sprintf("topic/case-%d", i), Status: report.Passed}
	}
	require.NoError(t, evidence.RunFiles{Report: options.Baseline}.Write(report.New("rig", cases)))
	for i := 0; i < n; i += 10 {
		cases[i].Status, cases[i].Message = report.Failed, "got 401"
	}
	require.NoError(t, evidence.RunFiles{Report: options.Current}.Write(report.New("rig", cases)))
	return options
}

func TestHundredThousandCasesNeedLinearMemory(t *testing.T) {
	allocated := func(n int) uint64 {
		options := manyCases(t, n)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		triage, err := evidence.Compare(options)
		runtime.ReadMemStats(&after)
		require.NoError(t, err)
		require.Equal(t, n/10, triage.NewFailures)
		assert.Less(t, len(read(t, options.StepSummary)), 1<<20, "GitHub refuses a larger step summary")
		return after.TotalAlloc - before.TotalAlloc
	}
	assert.Less(t, allocated(100_000), 13*allocated(10_000))
}

func BenchmarkCompare(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			options := manyCases(b, n)
			b.ReportAllocs()
			for b.Loop() {
				_, err := evidence.Compare(options)
				require.NoError(b, err)
			}
		})
	}
}
