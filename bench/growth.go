package main

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

func withComments(n int) string {
	return world("", strings.Replace(shop, "author: bob}", fmt.Sprintf("author: bob, comments: [{author: bob, body: Thanks, times: %d}]}", n), 1))
}

func pageGrowth(b *bench) {
	lastPage := func(comments int, path string) func() time.Duration {
		r, n := b.rig(withComments(comments)), 0
		return func() time.Duration {
			n++ // a new query each time, so that no answer comes from the cache
			return timed(func() {
				page := r.get(fmt.Sprintf("%s?per_page=100&page=%d&n=%d", path, comments/100, n))
				expect(len(page) > 100_000, "the page is not full: %.200s", page)
			})
		}
	}
	const ofPull, ofRepo = "/repos/acme/shop/issues/1/comments", "/repos/acme/shop/issues/comments"
	times := medians(100**rounds, lastPage(10_000, ofPull), lastPage(1000, ofPull), lastPage(10_000, ofRepo), lastPage(1000, ofRepo))
	compare("the last page of 10,000 comments", times[0], "of 1,000:", times[1], 1.2)
	compare("the same, for the whole repository", times[2], "of 1,000:", times[3], 1.2)
}

func ledgerGrowth(b *bench) {
	perEntry := func(entries int, filter ...string) func() time.Duration {
		r := b.rig(world("", shop))
		r.flood(4, entries, comment)
		words := append([]string{"ledger", "count", "1", "github", "POST", comment.path}, filter...)
		// Each sample reads as many entries. Shorter ones would mostly fall between two garbage collections.
		const read = 100_000
		return func() time.Duration {
			return timed(func() {
				for range read / entries {
					r.do(words...)
				}
			}) / read
		}
	}
	const term = "body.body~^Finding 7:"
	times := medians(5**rounds, perEntry(100_000, term), perEntry(10_000, term))
	compare("an assertion on bodies, for each of 100,000 entries", times[0], "of 10,000:", times[1], 1.2)
}

// flood sends exactly n requests, from clients that each have a connection. It takes the loads in turn.
func (e endpoint) flood(clients, n int, loads ...load) {
	var group errgroup.Group
	for client := range clients {
		group.Go(func() error {
			transport, _ := e.client.Transport.(*http.Transport)
			transport = transport.Clone()
			defer transport.CloseIdleConnections()
			for i := client; i < n; i += clients {
				resp, err := transport.RoundTrip(loads[i%len(loads)].request(e, i))
				if err != nil {
					return err
				}
				_, err = io.Copy(io.Discard, resp.Body)
				if _ = resp.Body.Close(); err != nil || resp.StatusCode/100 != 2 {
					return fmt.Errorf("request %d: %s: %w", i, resp.Status, err)
				}
			}
			return nil
		})
	}
	check(group.Wait())
}

// million has a tenth of its requests write, and a tenth differ from every other in their address.
func million(b *bench) {
	const n = 1_000_000
	s := b.serveShop("")
	loads := []load{comment, {http.MethodGet, "/repos/acme/shop/labels?n=#", ""}}
	for len(loads) < 10 {
		loads = append(loads, load{http.MethodGet, "/users/bob", ""})
	}
	took := timed(func() { s.flood(64, n-1, loads...) }) // the first request showed that it was up
	counted := timed(func() { s.command("ledger", "count", strconv.Itoa(n), "github") })
	s.command("ledger", "count", strconv.Itoa(n/10), "github", "POST", "status=201")
	compareMemory("peak memory with exactly 1,000,000 entries from 64 clients", s.megabytes("VmHWM"), 300)
	report("sending them", took)
	report("counting them", counted)
	report("the closing checks on them", timed(func() { check(s.stop()) }))
}
