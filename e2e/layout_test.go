package e2e

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLayout_KeepsTheRigAndThePipelineApart(t *testing.T) {
	t.Parallel()
	const ours = `forgerig/forgerig/`
	for packages, forbidden := range map[string]string{
		"./harness ./harness/script": `testcontainers`,
		"./stubs/...":                `go-github|` + ours + `harness`,
		"./internal/agent/... ./internal/forge ./internal/forgeserver/... ./internal/gateway/... ./internal/review ./internal/smoke ./internal/workflow": ours + `(stubs|harness)`,
	} {
		cmd := exec.Command("go", append([]string{"list", "-deps"}, strings.Fields(packages)...)...)
		cmd.Dir = ".."
		out, err := cmd.Output()
		require.NoError(t, err, packages)
		assert.Empty(t, regexp.MustCompile(`.*(`+forbidden+`).*`).FindAllString(string(out), -1), packages)
	}
}

// A template can call any method by name, so the linker would keep them all: 6 MB more to load.
func TestLayout_LinksNoTemplates(t *testing.T) {
	t.Parallel()
	path, err := exec.LookPath("forgerig")
	require.NoError(t, err)
	binary, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.True(t, bytes.Contains(binary, []byte("cobra.(*Command).execute")), "the binary names no functions")
	assert.False(t, bytes.Contains(binary, []byte("text/template.(*state).evalField")), "something executes a template")
}

func TestDocs_LinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages, err := fs.Glob(os.DirFS(".."), "docs/*.md")
	require.NoError(t, err)
	link, punctuation := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`[^\w\n #-]`)
	for _, page := range append(pages, "README.md") {
		page = filepath.Join("..", page)
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, found := range link.FindAllStringSubmatch(string(text), -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			_, err := os.Stat(target)
			if assert.NoError(t, err, page) && found[2] != "" {
				linked, err := os.ReadFile(target)
				require.NoError(t, err)
				slugs := strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(string(linked), "")), " ", "-")
				assert.True(t, strings.Contains(slugs, "#-"+found[2]+"\n"), "%s: no heading for %s", page, found[0])
			}
		}
	}
}
