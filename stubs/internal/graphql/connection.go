package graphql

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// Page is the arguments that every connection takes. Embed it in a resolver's own.
type Page struct {
	First, Last   *int
	After, Before *string
}

// Connection is one page of a list.
type Connection struct {
	Nodes      []any
	Edges      []Edge
	PageInfo   PageInfo
	TotalCount Count
}

// Count is a number that is worked out only if a request asks for it.
type Count func() int

// Edge is an item and its cursor.
type Edge struct {
	Node   any
	Cursor Key
}

// PageInfo says where a page lies in its list.
type PageInfo struct {
	HasNextPage, HasPreviousPage bool
	StartCursor, EndCursor       *Key
}

// Key is an item's place in an order: by Rank, then Text, then ID. A cursor is a Key and not an
// offset, so that paging neither skips nor repeats when items come and go between requests.
type Key struct {
	Rank int64
	Text string
	ID   int64
}

func (k Key) compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Rank, other.Rank), strings.Compare(k.Text, other.Text), cmp.Compare(k.ID, other.ID))
}

// MarshalText writes the key as an opaque cursor.
func (k Key) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, fmt.Appendf(nil, "cursor:%d:%d:%s", k.Rank, k.ID, k.Text)), nil
}

// BadCursor is the error for text that no connection gave out.
type BadCursor string

func (c BadCursor) Error() string { return fmt.Sprintf("%q is not a valid cursor", string(c)) }

func parseCursor(cursor string) (Key, error) {
	text, err := base64.StdEncoding.DecodeString(cursor)
	if parts := strings.SplitN(string(text), ":", 4); err == nil && len(parts) == 4 && parts[0] == "cursor" {
		rank, rankErr := strconv.ParseInt(parts[1], 10, 64)
		id, idErr := strconv.ParseInt(parts[2], 10, 64)
		if rankErr == nil && idErr == nil {
			return Key{Rank: rank, Text: parts[3], ID: id}, nil
		}
	}
	return Key{}, BadCursor(cursor)
}

// Order is an order of items. With no Key, it is their position, which suits a list that only grows.
type Order[T any] struct {
	Key        func(T) Key
	Descending bool
}

// Sorted returns a copy of the items, by rising key.
func (o Order[T]) Sorted(items []T) []T {
	return slices.SortedFunc(slices.Values(items), func(a, b T) int { return o.Key(a).compare(o.Key(b)) })
}

// Paginate cuts a page from items that are sorted by rising key, without visiting the others.
func (o Order[T]) Paginate(items []T, page Page) (*Connection, error) {
	c, err := o.PaginateWhere(items, func(T) bool { return true }, page)
	if err == nil {
		c.TotalCount = func() int { return len(items) }
	}
	return c, err
}

// PaginateWhere is Paginate for those of the items that pass a test. It tests only as far as the
// nearest one that passes on each side of the page, unless the request asks for the total.
func (o Order[T]) PaginateWhere(items []T, keep func(T) bool, page Page) (*Connection, error) {
	direction, index := 1, func(i int) int { return i }
	if o.Descending {
		direction, index = -1, func(i int) int { return len(items) - 1 - i }
	}
	key := func(i int) Key {
		if o.Key == nil {
			return Key{ID: int64(index(i))}
		}
		return o.Key(items[index(i)])
	}
	from, to, err := page.bounds(len(items), func(i int, cursor Key) int { return direction * key(i).compare(cursor) })
	if err != nil {
		return nil, err
	}
	kept := sieve(func(i int) bool { return keep(items[index(i)]) })
	places, from, to := page.cut(kept, from, to)
	before, _ := kept.last(1, 0, from)
	after, _ := kept.first(1, to, len(items))
	c := &Connection{
		Nodes: make([]any, len(places)), Edges: make([]Edge, len(places)),
		PageInfo:   PageInfo{HasPreviousPage: len(before) > 0, HasNextPage: len(after) > 0},
		TotalCount: func() int { return len(lists.Where(items, keep)) },
	}
	for n, i := range places {
		c.Nodes[n] = items[index(i)]
		c.Edges[n] = Edge{c.Nodes[n], key(i)}
	}
	if len(c.Edges) > 0 {
		c.PageInfo.StartCursor, c.PageInfo.EndCursor = &c.Edges[0].Cursor, &c.Edges[len(c.Edges)-1].Cursor
	}
	return c, nil
}

// sieve reports whether the item at a place is in a connection.
type sieve func(place int) bool

// first returns up to n places at the start of a range, and where it stopped looking.
func (kept sieve) first(n, from, to int) (places []int, end int) {
	for end = from; end < to && len(places) < n; end++ {
		if kept(end) {
			places = append(places, end)
		}
	}
	return places, end
}

// last returns up to n places at the end of a range, and where it stopped looking.
func (kept sieve) last(n, from, to int) (places []int, start int) {
	for start = to; start > from && len(places) < n; start-- {
		if kept(start - 1) {
			places = append(places, start-1)
		}
	}
	slices.Reverse(places)
	return places, start
}

// cut applies first and then last to a range. It returns the places on the page, and the range that they fill.
func (p Page) cut(kept sieve, from, to int) (places []int, start, end int) {
	if p.First != nil || p.Last == nil {
		places, to = kept.first(*cmp.Or(p.First, &to), from, to)
	}
	if p.Last != nil {
		places, from = kept.last(*p.Last, from, to)
	}
	return places, from, to
}

// Paginate cuts a page from items by their position.
func Paginate[T any](items []T, page Page) (*Connection, error) {
	return Order[T]{}.Paginate(items, page)
}

func (p Page) bounds(size int, compare func(i int, key Key) int) (from, to int, err error) {
	// firstPast finds the first item that compares with a cursor as at least the given sign.
	firstPast := func(cursor *string, sign, otherwise int) int {
		if cursor == nil || *cursor == "" {
			return otherwise
		}
		key, cursorErr := parseCursor(*cursor)
		err = cmp.Or(err, cursorErr)
		return sort.Search(size, func(i int) bool { return compare(i, key) >= sign })
	}
	from = firstPast(p.After, 1, 0)
	to = max(from, firstPast(p.Before, 0, size))
	return from, to, err
}
