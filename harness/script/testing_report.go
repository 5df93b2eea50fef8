package script

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/forgerig/forgerig/internal/evidence"
	"github.com/forgerig/forgerig/internal/evidence/report"
)

// testReport gathers what every Run of a test binary did, for Main to write.
var testReport gathered

type gathered struct {
	mu    sync.Mutex
	files evidence.RunFiles
	shard *report.Shard
	// suite has the scenarios of every shard.
	suite []string
	cases []report.Case
}

// choose reads the settings, and returns this shard's scenarios.
func (g *gathered) choose(scenarios []Scenario) (chosen []Scenario, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.files = evidence.RunFiles{Report: os.Getenv("FORGERIG_REPORT"), HTML: os.Getenv("FORGERIG_HTML_REPORT")}
	if g.shard, err = report.ParseShard(os.Getenv("FORGERIG_SHARD")); err != nil {
		return nil, fmt.Errorf("FORGERIG_SHARD: %w", err)
	}
	g.suite = append(g.suite, Names(scenarios)...)
	return InShard(g.shard, scenarios), nil
}

func (g *gathered) wanted() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.files.Wanted()
}

func (g *gathered) add(c report.Case) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.cases = append(g.cases, c)
}

// noteBadStart is deferred by Run, so that a test which fails before its scenarios start fails the report too.
func (g *gathered) noteBadStart(t *testing.T, started *bool) {
	if !*started {
		g.add(report.Case{Name: t.Name(), Status: report.Invalid, Message: "the test ended before its scenarios started"})
	}
}

func (g *gathered) write() error {
	if !g.files.Wanted() {
		return nil
	}
	pack := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	if old, err := report.Read(g.files.Report); err == nil && old.Pack != pack && strings.HasSuffix(old.Pack, ".test") {
		return fmt.Errorf("%s holds the report of %s: with several packages, give FORGERIG_REPORT a relative path", g.files.Report, old.Pack)
	}
	r := report.New(pack, g.cases)
	r.Shard = g.shard.Of(g.suite)
	return g.files.Write(r)
}

// fromModuleRoot names scenarios as `forgerig test` does in the module's root folder, so that
// one baseline serves both.
func fromModuleRoot(scenarios []Scenario) {
	root, _ := os.Getwd()
	for ; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			break
		}
	}
	for i, scenario := range scenarios {
		absolute, _ := filepath.Abs(scenario.Name) // on an error the name stays
		relative, _ := filepath.Rel(root, absolute)
		scenarios[i].Name = cmp.Or(filepath.ToSlash(relative), scenario.Name)
	}
}
