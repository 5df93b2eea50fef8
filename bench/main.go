// Command bench measures forgerig beside its peers and a bare Go server. Run it with `make bench`.
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"time"
)

var (
	peers    = flag.String("peers", "", "the node_modules `folder` that holds emulate and aimock")
	only     = flag.String("row", "", "run only the rows whose whole name matches this `regexp`")
	duration = flag.Duration("time", 2*time.Second, "length of one round of load, in whole seconds")
	rounds   = flag.Int("rounds", 3, "rounds of each measurement, of which the median counts")
)

type row struct {
	name string
	run  func(*bench)
}

var rows = []row{
	{"get-pull", getPull}, {"post-comment", postComment}, {"chat", chatPlain}, {"chat-stream", chatStreamed},
	{"serve", serveStart}, {"new", rigStart}, {"review", reviewSuite}, {"sweep", reviewSweep}, {"docker", dockerScenario},
	{"page-growth", pageGrowth}, {"ledger-growth", ledgerGrowth}, {"million", million},
	{"big-pull", bigPull}, {"big-repo", bigRepo}, {"big-prompt", bigPrompt}, {"big-world", bigWorld},
	{"graphql", firstQuery}, {"gateway", gatewayHop}, {"tokens", manyTokens}, {"suite", bigSuite}, {"commands", commands},
}

func main() {
	flag.Parse()
	chosen, err := choose(*only)
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	load, _, _ := strings.Cut(string(must(os.ReadFile("/proc/loadavg"))), " ")
	fmt.Printf("%s, %d cores, load average %s at the start\n\n", runtime.Version(), runtime.NumCPU(), load)
	fmt.Println("| Work | Ours | Beside | Ratio | Target |\n|---|---|---|---|---|")
	status := 0
	for _, r := range chosen {
		if err := attempt(r.run); err != nil {
			fmt.Fprintf(os.Stderr, "bench: %s: %v\n", r.name, err)
			status = 1
		}
	}
	os.Exit(status)
}

func choose(pattern string) (chosen []row, err error) {
	wanted, err := regexp.Compile("^(" + pattern + ")$")
	if err != nil {
		return nil, err
	}
	var names []string
	for _, r := range rows {
		if names = append(names, r.name); pattern == "" || wanted.MatchString(r.name) {
			chosen = append(chosen, r)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no row matches %q; there are %s", pattern, strings.Join(names, ", "))
	}
	return chosen, nil
}
