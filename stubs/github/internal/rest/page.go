package rest

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

const (
	defaultPerPage = 30
	maxPerPage     = 100
)

// list answers with one page of the items.
func list[T, W any](c *call, items []T, render func(T) W) error {
	return c.ok(lists.Map(page(c, items), render))
}

// page returns the items that the request asks for, and sets the Link header.
func page[T any](c *call, items []T) []T {
	from, to := c.window(len(items))
	return items[from:to]
}

// pageBackwards is page for a list that is served last item first.
func pageBackwards[T any](c *call, items []T) []T {
	from, to := c.window(len(items))
	shown := slices.Clone(items[len(items)-to : len(items)-from])
	slices.Reverse(shown)
	return shown
}

// paging returns the page's number and size. GitHub replaces what it cannot use, without an error.
func (c *call) paging() (number, size int) {
	number, _ = strconv.Atoi(c.query.Get("page"))
	if size, _ = strconv.Atoi(c.query.Get("per_page")); size < 1 {
		size = defaultPerPage
	}
	return min(max(number, 1), 1<<24), min(size, maxPerPage)
}

// window returns the bounds of the page among total items, and sets the Link header.
func (c *call) window(total int) (from, to int) { return c.windowOf(total, defaultPerPage) }

// windowOf is window for an operation whose pages have another size unless the request gives one.
func (c *call) windowOf(total, usual int) (from, to int) {
	number, size := c.paging()
	if !c.query.Has("per_page") {
		size = usual
	}
	last := max((total+size-1)/size, 1)
	var links []string
	add := func(applies bool, number int, relation string) {
		if applies {
			links = append(links, "<"+c.pageURL(number)+`>; rel="`+relation+`"`)
		}
	}
	add(number > 1, min(number-1, last), "prev")
	add(number < last, number+1, "next")
	add(number != last, last, "last")
	add(number > 1, 1, "first")
	c.reply.link = strings.Join(links, ", ")
	if number == 1 && last > 1 {
		c.note("this is page 1 of %d, with %d of the %d items; the Link header leads to the rest", last, size, total)
	}
	return min((number-1)*size, total), min(number*size, total)
}

func (c *call) pageURL(number int) string {
	query := maps.Clone(c.query)
	query.Del("page")
	return c.listURL() + "?" + strings.TrimPrefix(query.Encode()+"&page=", "&") + strconv.Itoa(number)
}

// listURL is the request's address as a Link header has it, with a repository named by its id.
func (c *call) listURL() string {
	if parts := strings.SplitN(Locate(c.request).Path, "/", 5); c.repo != nil && len(parts) == 5 && parts[1] == "repos" {
		return c.Site.API + "/repositories/" + itoa(c.repo.ID) + "/" + parts[4]
	}
	return c.Site.Origin() + c.request.URL.EscapedPath()
}
