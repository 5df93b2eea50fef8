package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
)

const greeting = `exec curl -fsS -H 'Authorization: Bearer '$GITHUB_TOKEN -d '{"body":"Thanks!"}' https://api.github.com/repos/acme/shop/issues/1/comments
ledger count 1 github POST /repos/acme/shop/issues/1/comments status=201
`

func reviewScenario(name string) string {
	return string(must(os.ReadFile(filepath.Join("testdata", "review", name+".txtar"))))
}

// testRun is one run of `forgerig test`. Its processor time takes in every process below it.
type testRun struct {
	wall, cpu time.Duration
	output    string
}

// test runs n copies of a scenario, all of which must pass.
func (b *bench) test(scenario string, n int, flags ...string) (run testRun) {
	for i := range n {
		b.write(fmt.Sprintf("suite/%d.txtar", i), scenario)
	}
	suite := filepath.Join(b.dir, "suite")
	cmd := program("forgerig", append([]string{"test", suite}, flags...)...)
	cmd.Env = append(os.Environ(), "FORGERIG_REQUIRE=all")
	run.wall = timed(func() { run.output = output(cmd) })
	run.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	expect(regexp.MustCompile(fmt.Sprintf(`\b%d passed`, n)).MatchString(run.output), "not all of %d passed:\n%s", n, run.output)
	check(os.RemoveAll(suite))
	return run
}

// oneMore returns what a scenario adds to a suite that runs them one at a time.
func (b *bench) oneMore(scenario string, n int, flags ...string) time.Duration {
	suiteOf := func(n int) func() time.Duration {
		return func() time.Duration { return b.test(scenario, n, append(flags, "--parallel=1")...).wall }
	}
	times := medians(*rounds, suiteOf(1), suiteOf(1+n))
	return (times[1] - times[0]) / time.Duration(n)
}

func reviewSuite(b *bench) {
	const n = 200
	run, start := b.test(reviewScenario("direct"), n), median(*rounds, startOf(b.emulate))
	compare(fmt.Sprintf("the review scenario, in a suite of %d", n), run.wall/n, "emulate's start", start, 0.5)
	compare("its processor time", run.cpu/n, "emulate's start", start, 0)
}

// reviewSweep leaves out the reviewer's waiting between retries by counting processor time.
func reviewSweep(b *bench) {
	scenario := reviewScenario("staged")
	clean, swept := b.oneMore(scenario, 20), b.test(scenario, 1, "--sweep")
	count := regexp.MustCompile(`swept (\d+) faults`).FindStringSubmatch(swept.output)
	expect(count != nil, "nothing was swept:\n%s", swept.output)
	runs, cores := time.Duration(1+must(strconv.Atoi(count[1]))), time.Duration(runtime.NumCPU())
	beside := fmt.Sprintf("%d runs × %s ÷ %d cores =", runs, brief(clean), cores)
	compare("the staged review's sweep: processor time for each core", swept.cpu/cores, beside, runs*clean/cores, 1.25)
	report("the same by the clock, with the reviewer's waiting", swept.wall)
	report("the same with `--parallel 16`, so that the waits overlap", b.test(scenario, 1, "--sweep", "--parallel=16").wall)
}

func dockerScenario(b *bench) {
	const work, image = "one more scenario on `docker`", "forgerig-bench-bare"
	if exec.Command("docker", "version").Run() != nil {
		line{work: work, ours: "not run: no engine"}.print()
		return
	}
	archive := filepath.Join(b.dir, "bare.tar")
	output(exec.Command("tar", "-cf", archive, "-C", filepath.Dir(program("bare").Path), "bare"))
	output(exec.Command("docker", "import", archive, image))
	b.cleanup(func() { _ = exec.Command("docker", "rmi", image).Run() })
	afresh := median(*rounds, func() time.Duration {
		return timed(func() { output(exec.Command("docker", "run", "--rm", "--pull=never", image, "/bare", "-h")) })
	})

	asksModel := world(greeting+`exec curl -fsS -H 'Authorization: Bearer '$OPENAI_API_KEY --json '{"model":"gpt-4o","messages":[{"role":"user","content":"Hi"}]}' https://api.openai.com/v1/chat/completions`+"\n",
		shop+"model: [{say: Hello}]\n")
	b.test(reviewScenario("direct"), 1, "--backend=docker") // builds the images
	compare(work, b.oneMore(asksModel, 20, "--backend=docker"), "`docker run`", afresh, 1)
	compare("one more review, whose agent runs in a container", b.oneMore(reviewScenario("direct"), 20, "--backend=docker"), "`docker run`", afresh, 0)
}

func bigSuite(b *bench) {
	small, large := b.test(greeting, 200), b.test(greeting, 2000)
	compare("a scenario with one request, in a suite of 2,000", large.wall/2000, "of 200:", small.wall/200, 0)
}

// lineCost returns the time of each of the n things that a script does beyond what another does.
func (b *bench) lineCost(with, without string, n int) time.Duration {
	wall := func(scenario string) func() time.Duration {
		return func() time.Duration { return b.test(scenario, 1).wall }
	}
	times := medians(*rounds, wall(with), wall(without))
	return (times[0] - times[1]) / time.Duration(n)
}

func gatewayHop(b *bench) {
	const n = 3000
	const policy = "-- policy.yaml --\n{version: 1, network_policies: {github: {endpoints: [{host: api.github.com, port: 443, protocol: rest, access: read-only}]}}}\n"
	perRequest := func(command string) time.Duration {
		scenario := func(n int) string {
			script := fmt.Sprintf("%s curl -fsS -o /dev/null https://api.github.com/repos/acme/shop/pulls/1?n=[1-%d]\nledger count %[2]d github status=200\n", command, n)
			return world(script, strings.Replace(shop, "private: true", "private: false", 1)) + policy
		}
		return b.lineCost(scenario(1+n), scenario(1), n)
	}
	compare("a request of curl's through the gateway", perRequest("sandbox --policy policy.yaml"), "without it", perRequest("exec"), 0)
}

// commands times one assertion through each of the three faces.
func commands(b *bench) {
	words := []string{"ledger", "count", "1", "github", "GET", "/repos/acme/shop"}
	const n = 2000
	first := "exec curl -fsS -H 'Authorization: Bearer '$GITHUB_TOKEN https://api.github.com/repos/acme/shop\n"
	report("`ledger count` in a script", b.lineCost(first+repeat(n, strings.Join(words, " ")+"\n"), first, n))

	s := b.serve()
	report("on the command line", median(15, func() time.Duration { return timed(func() { s.command(words...) }) }))

	r := b.rig("")
	r.get("/repos/acme/shop")
	report("from Go", median(n, func() time.Duration { return timed(func() { r.do(words...) }) }))
}
