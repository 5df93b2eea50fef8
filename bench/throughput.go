package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

//go:embed wrk.lua
var wrkScript string

// variants is how many different requests a load has: more than any cache of ours holds.
const variants = 4096

// shop is a world with one pull request. Its rate limit is counted, and never reached.
const shop = `users: [alice, bob]
orgs: {acme: [alice, bob]}
rate_limit: {hourly: 1000000000}
repos:
  acme/shop:
    private: true
    branches: {main: {dir: main}, fix: {from: main, dir: fix}}
    pulls: [{title: Apply the discount, head: fix, author: bob}]
`

const reply = "The total can go below zero when the discount is larger than the cart. Clamp it at zero, and add a test for a cart " +
	"that is empty. The rest of the change looks sound, and the names are clear. One more thing: the comment on Due is out of date."

// load is a request in which each # stands for a number that varies.
type load struct{ method, path, body string }

// world returns the text of an archive: a script, a world and the files of shop.
func world(script, yaml string) string {
	return script + "-- world.yaml --\n" + yaml + "-- main/cart.go --\ntotal\n-- fix/cart.go --\ntotal - discount\n"
}

func (b *bench) serveShop(more string) *server {
	return b.serve("--world", b.write("shop.txtar", world("", shop+more)))
}

func (b *bench) emulateShop() *server {
	s := b.emulate()
	s.call(http.MethodPost, "/repos/acme/shop/pulls", `{"title":"Apply the discount","head":"fix","base":"main"}`)
	return s
}

func getPull(b *bench) {
	ours, peer := b.serveShop(""), b.emulateShop()
	b.race("GET a pull request", ours, peer, 2, load{http.MethodGet, "/repos/acme/shop/pulls/1", ""})
	b.race("the same, never from our cache of answers", ours, peer, 0, load{http.MethodGet, "/repos/acme/shop/pulls/1?n=#", ""})
	check(ours.stop())
}

var comment = load{http.MethodPost, "/repos/acme/shop/issues/1/comments", `{"body":"Finding #: the total can go below zero."}`}

func postComment(b *bench) {
	ours := b.serveShop("")
	b.race("POST a comment", ours, b.emulateShop(), 2, comment)
	check(ours.stop())
}

func chatPlain(b *bench)    { b.chat("chat completion", false) }
func chatStreamed(b *bench) { b.chat("chat completion, streamed", true) }

func (b *bench) chat(work string, stream bool) {
	ours := b.serveShop(fmt.Sprintf("model: [{say: %q, repeat: true}]\n", reply))
	ours.url, ours.tokens = ours.env["FORGERIG_INFERENCE_URL"], []string{ours.env["OPENAI_API_KEY"]}
	body := fmt.Sprintf(`{"model":"gpt-4o","stream":%t,"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"Review change #."}]}`, stream)
	b.race(work, ours, b.aimock(reply), 2, load{http.MethodPost, "/v1/chat/completions", body})
	check(ours.stop())
}

// race puts one load on us, on a peer, and on the bare server with a body of the size of ours.
func (b *bench) race(work string, ours, peer *server, atLeast float64, l load) {
	size, peerSize := len(must(ours.send(l.request(ours.endpoint, 0)))), len(must(peer.send(l.request(peer.endpoint, 0))))
	bare := b.bare()
	loads := []*wrk{b.wrk(ours, l), b.wrk(peer, l), b.wrk(bare, load{l.method, "/" + strconv.Itoa(size), l.body})}
	rates := medians(*rounds, loads[0].round, loads[1].round, loads[2].round)
	line{
		work: work, ours: loads[0].describe(rates[0], size), beside: peer.name + " " + loads[1].describe(rates[1], peerSize),
		ratio: rates[0] / rates[1], atLeast: atLeast,
	}.print()
	line{beside: bare.name + " " + loads[2].describe(rates[2], size), ratio: rates[0] / rates[2]}.print()
}

func (l load) request(e endpoint, n int) *http.Request {
	number := strings.NewReplacer("#", strconv.Itoa(n))
	return e.request(n, l.method, number.Replace(l.path), number.Replace(l.body))
}

// wrk is a load on one server.
type wrk struct {
	server           *server
	script, requests string
	answered         int
	cpu              time.Duration
}

// wrk prepares a load, and warms the server up with it.
func (b *bench) wrk(s *server, l load) *wrk {
	var requests bytes.Buffer
	for n := range variants {
		check(l.request(s.endpoint, n).Write(&requests))
		requests.WriteByte(0)
	}
	w := &wrk{server: s, script: b.write("wrk.lua", wrkScript), requests: b.write(s.name+".requests", requests.String())}
	w.round()
	w.answered, w.cpu = 0, 0
	return w
}

// round returns the requests a second. One error fails the row.
func (w *wrk) round() float64 {
	before := w.server.cpu()
	out := output(exec.Command("wrk", "-t1", "-c16", fmt.Sprintf("-d%.0fs", duration.Seconds()), "--timeout", "10s", "-s", w.script, w.server.url, "--", w.requests))
	_, totals, _ := strings.Cut(out, "totals ")
	var answered, microseconds, failed int
	must(fmt.Sscan(totals, &answered, &microseconds, &failed))
	expect(failed == 0 && answered > 0, "%s: %d errors in %d requests:\n%s", w.server.name, failed, answered, out)
	w.answered += answered
	w.cpu += w.server.cpu() - before
	return float64(answered) / float64(microseconds) * 1e6
}

func (w *wrk) describe(rate float64, size int) string {
	return fmt.Sprintf("%.0f/s (%s CPU, %d B)", rate, brief(w.cpu/time.Duration(w.answered)), size)
}

// output runs a command, which must succeed.
func output(cmd *exec.Cmd) string {
	out, err := cmd.CombinedOutput()
	expect(err == nil, "%s: %v\n%s", cmd, err, out)
	return string(out)
}
