package graphql_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

const sdl = `
# A comment.
scalar Time
scalar JSON
enum Size { SMALL LARGE OLD @deprecated }
interface Named { name: String! }
union Thing = Dog | Cat
input Echo { text: String = "default" sizes: [Size!] count: Int id: ID inner: Echo unread: String }
type Dog implements Named {
  name: String!
  born: Time
  friend: Dog
  broken: String!
  unresolved: String
}
type Cat implements Named { name: String! }
type Query { dog: Dog dogs: [Dog] strict: Dog! things: [Thing!]! echo(in: Echo, unread: Int = 3): String
  json(value: JSON): JSON fixed(n: Int! = 1): String }
type Mutation { count: Int! }
`

type (
	dog  struct{ name string }
	cat  struct{ Name string }
	echo struct {
		Text  graphql.Optional[string]
		Sizes []string
		Count *int
		ID    string
		Inner *echo
	}
)

func newService() (*graphql.Schema, *graphql.Resolvers) {
	r := &graphql.Resolvers{TypeOf: func(v any) string {
		if _, ok := v.(cat); ok {
			return "Cat"
		}
		return "Dog"
	}}
	query := graphql.Define[*int, graphql.Root](r, "Query")
	query.Always(&dog{"Rex <&>"}, "dog strict")
	query.Always([]any{&dog{"a"}, errors.New("lost"), nil}, "dogs")
	query.Always("fixed", "fixed")
	graphql.WithArgs(query, "json", func(_ *int, _ graphql.Root, a struct{ Value any }) (any, error) { return a.Value, nil })
	query.Always([]any{&dog{"Rex"}, cat{"Tom"}}, "things")
	graphql.WithArgs(query, "echo", func(_ *int, _ graphql.Root, a struct{ In echo }) (any, error) {
		data, err := json.Marshal(a.In)
		return strings.ReplaceAll(string(data), `"`, ""), err
	})
	graphql.Define[*int, graphql.Root](r, "Mutation").Ask("count", func(n *int, _ graphql.Root) any { *n++; return *n })
	dogs := graphql.Define[*int, *dog](r, "Dog")
	dogs.Get("name", func(d *dog) any { return d.name })
	dogs.Get("friend", func(d *dog) any { return d })
	dogs.Always(time.Unix(0, 0), "born")
	dogs.Try("broken", func(*int, *dog) (any, error) { return nil, errors.New("broke") })
	return graphql.NewSchema(sdl, graphql.Dialect{TimeLayout: time.DateOnly}), r
}

// run returns the data, then each error; or the first problem; or what is not modelled.
func run(schema *graphql.Schema, r *graphql.Resolvers, query, variables string) string {
	request := graphql.Request{Query: query}
	_ = json.Unmarshal([]byte(variables), &request.Variables)
	schema.Describe(request)
	op, problems := schema.Prepare(request)
	if op == nil {
		return fmt.Sprint(problems[0].Rule, ": ", problems[0].Message, " ", problems[0].Path())
	}
	op.Cost(func(_ *graphql.Field, inner float64) float64 { return inner + 1 })
	result := op.Execute(r, new(int))
	if result.Unmodelled != nil {
		return result.Unmodelled.Error()
	}
	out := string(result.Data)
	for _, e := range result.Errors {
		out += fmt.Sprint(" ", e.Path, e.Err)
	}
	return out
}

var cases = []struct{ name, query, variables, want string }{
	{"aliases keep their order", `{b: dog{name born} a: __typename}`, ``, `{"b":{"name":"Rex <&>","born":"1970-01-01"},"a":"Query"}`},
	{"selections merge", `{dog{born} ...F} fragment F on Query{dog{born friend{born}}}`, ``, `{"dog":{"born":"1970-01-01","friend":{"born":"1970-01-01"}}}`},
	{"abstract types", `{things{__typename ...on Named{name} ...on Dog{born}}}`, ``, `{"things":[{"__typename":"Dog","name":"Rex","born":"1970-01-01"},{"__typename":"Cat","name":"Tom"}]}`},
	{"directives", `query($no:Boolean=false){a:__typename @include(if:$no) b:__typename @skip(if:$no) ...@skip(if:true){c:__typename}}`, ``, `{"b":"Query"}`},
	{"null reaches the nearest nullable field", `{dog{friend{broken} born}}`, ``, `{"dog":{"friend":null,"born":"1970-01-01"}} [dog friend broken] broke`},
	{"null reaches the root", `{__typename strict{broken}}`, ``, `null [strict broken] broke`},
	{"one item fails", `{dogs{name}}`, ``, `{"dogs":[{"name":"a"},null,null]} [dogs 1] lost`},
	{"mutations run in order", `mutation{a:count b:count}`, ``, `{"a":1,"b":2}`},
	{"defaults and single values for lists", `query($s:[Size!]=SMALL,$c:Int){echo(in:{sizes:$s,count:$c,id:7})}`, ``, `{"echo":"{Text:{Given:true,Value:default},Sizes:[SMALL],Count:null,ID:7,Inner:null}"}`},
	{"null overrides a default", `query($in:Echo){echo(in:$in,unread:3)}`, `{"in":{"text":null,"count":2.0}}`, `{"echo":"{Text:{Given:true,Value:},Sizes:null,Count:2,ID:,Inner:null}"}`},
	{"variables in a string", `query($b:Boolean!){__typename @skip(if:$b)}`, `"{\"b\":true}"`, `{}`},
	{"variables inside a custom scalar", `query($n:Int){json(value:{a:[$n],b:$n})}`, `{"n":1}`, `{"json":{"a":[1],"b":1}}`},
	{"null for a required argument with a default", `query($n:Int){fixed(n:$n)}`, `{"n":null}`, `{"fixed":null} [fixed] Expected non-nullable type "Int!" not to be null.`},
	{"an id of any length", `query($in:Echo){echo(in:$in)}`, `{"in":{"id":12345678901234567890}}`, `{"echo":"{Text:{Given:true,Value:default},Sizes:null,Count:null,ID:12345678901234567890,Inner:null}"}`},
	{"a bad single value for a list has no index", `query($s:[Size!]){echo(in:{sizes:$s})}`, `{"s":"small"}`, `VariableValue: Variable "$s" got invalid value "small"; Size cannot represent value: "small" []`},
	{"only an input object can be one-of", `{a:__type(name:"Echo"){isOneOf} b:__type(name:"Dog"){isOneOf}}`, ``, `{"a":{"isOneOf":false},"b":{"isOneOf":null}}`},
	{"a cycle", `{...F} fragment F on Query{...F}`, ``, `NoFragmentCycles: Cannot spread fragment "F" within itself. [fragment F ... F]`},
	{"a field with no resolver", `{dog{unresolved}}`, ``, `the field Dog.unresolved is not modelled`},
	{"an argument that nothing reads", `{echo(unread:4)}`, ``, `the input "unread" of Query.echo is not modelled`},
	{"an input field that nothing reads", `{echo(in:{inner:{unread:"x"}})}`, ``, `the input "unread" of Echo is not modelled`},
	{"String! for ID", `query Q($id:String!){echo(in:{id:$id})}`, ``, `VariablesInAllowedPosition: Variable "$id" of type "String!" used in position expecting type "ID". [query Q echo in id]`},
	{"an unknown field", `{dog{...on Named{nome}}}`, ``, `FieldsOnCorrectType: Cannot query field "nome" on type "Named". [query dog ... on Named nome]`},
	{"a missing variable", `query($c:Int!){echo(in:{count:$c})}`, `{}`, `VariableValue: Variable "$c" of required type "Int!" was not provided. []`},
	{"text for a number", `query($in:Echo){echo(in:$in)}`, `{"in":{"count":"1"}}`, `VariableValue: Variable "$in" got invalid value "1" at "in.count"; Int cannot represent value: "1" []`},
	{"a number past 32 bits", `query($c:Int){echo(in:{count:$c})}`, `{"c":2147483648}`, `VariableValue: Variable "$c" got invalid value 2147483648; Int cannot represent value: 2147483648 []`},
	{"an enum in the wrong case", `query($s:[Size!]){echo(in:{sizes:$s})}`, `{"s":["small"]}`, `VariableValue: Variable "$s" got invalid value "small" at "s.0"; Size cannot represent value: "small" []`},
	{"two operations", `query A{__typename} query B{__typename}`, ``, `OperationName: Must provide operation name if query contains multiple operations. []`},
	{"syntax", `{dog{`, ``, `Syntax: Expected Name, found <EOF> []`},
	{"introspection", `{a:__type(name:"Size"){kind enumValues{name}} b:__type(name:"No"){name} c:__type(name:"Named"){possibleTypes{name} fields{type{kind name ofType{name}}}}}`, ``,
		`{"a":{"kind":"ENUM","enumValues":[{"name":"SMALL"},{"name":"LARGE"}]},"b":null,"c":{"possibleTypes":[{"name":"Dog"},{"name":"Cat"}],"fields":[{"type":{"kind":"NON_NULL","name":null,"ofType":{"name":"String"}}}]}}`},
}

func TestExecute(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			schema, r := newService() // afresh, so that each case has to load the types that it needs
			assert.Equal(t, c.want, run(schema, r, c.query, c.variables))
			assert.Equal(t, c.want, run(schema, r, c.query, c.variables), "from the cache")
		})
	}
}

func TestExecute_Concurrently(t *testing.T) {
	schema, r := newService()
	var group sync.WaitGroup
	for _, c := range slices.Repeat(cases, 4) {
		group.Go(func() { assert.Equal(t, c.want, run(schema, r, c.query, c.variables)) })
	}
	group.Wait()
}

func TestCheck(t *testing.T) {
	schema, r := newService()
	require.NoError(t, schema.Check(r))
	graphql.Define[*int, *dog](r, "Dog").Always(nil, "nome")
	require.ErrorContains(t, schema.Check(r), "no Dog.nome")
	require.ErrorContains(t, graphql.NewSchema("type Query { a: B }", graphql.Dialect{}).Check(r), "unknown type B")
}

func TestDescribe(t *testing.T) {
	schema, _ := newService()
	for query, want := range map[string]string{
		`{a:dog{name} b:dog{name} ...F} fragment F on Query{echo ...F}`: "dog,echo false",
		`mutation{count unknown}`:              "count,unknown true",
		`query A{dog{name}} mutation B{count}`: "dog,count true",
		`{`:                                    " false",
	} {
		roots, write := schema.Describe(graphql.Request{Query: query})
		assert.Equal(t, want, fmt.Sprint(roots, " ", write), query)
	}
}

func TestLimits(t *testing.T) {
	schema, r := newService()
	bomb := "{dog{...F0}} fragment F40 on Dog{name}"
	for i := range 40 {
		bomb += fmt.Sprintf(" fragment F%d on Dog{a:friend{...F%d} b:friend{...F%[2]d}}", i, i+1)
	}
	var operations, fragments string
	for i := range 400 {
		operations += fmt.Sprintf("query Q%d{...F} ", i)
		fragments += fmt.Sprintf("fragment G%d on Query{...F} ", i)
	}
	for name, query := range map[string]string{
		"doubling fragments":             bomb,
		"operations that share mistakes": operations + "fragment F on Query{" + strings.Repeat("no ", 300) + "}",
		"fragments that share mistakes":  fragments + "fragment F on Query{" + strings.Repeat("no ", 300) + "}",
		"shared arguments":               operations + "fragment F on Query{echo(" + strings.Repeat("no:1 ", 300) + ")}",
		"a shared long name":             operations + "fragment F on Query{" + strings.Repeat("no", 10_000) + "}",
	} {
		assert.Contains(t, run(schema, r, query, ""), "the limit of 100000 selections", name)
	}
	for want, query := range map[string]string{
		"100 levels":     "{dog" + strings.Repeat("{friend", 100) + "{name" + strings.Repeat("}", 102),
		"1048576 bytes":  strings.Repeat(" ", graphql.MaxDocumentBytes+1),
		"100000 tokens":  "{" + strings.Repeat("a ", graphql.MaxTokens) + "}",
		"500 operations": strings.Repeat("{a}", 501),
	} {
		assert.Contains(t, run(schema, r, query, ""), "the limit of "+want)
	}
	deep := `{"in":` + strings.Repeat(`{"inner":`, 200) + "null" + strings.Repeat("}", 201)
	assert.Contains(t, run(schema, r, `query($in:Echo){echo(in:$in)}`, deep), "the limit of 100 levels")
}

func TestErrorsCountTowardsTheResponse(t *testing.T) {
	schema, r := newService()
	graphql.Define[*int, graphql.Root](r, "Query").Always(slices.Repeat([]any{errors.New(strings.Repeat("x", 1<<20))}, 65), "dogs")
	op, _ := schema.Prepare(graphql.Request{Query: "{dogs{name}}"})
	assert.ErrorContains(t, op.Execute(r, new(int)).Unmodelled, "a response of more than")
}

func TestParseRequest(t *testing.T) {
	request, err := graphql.ParseRequest([]byte(`{"Query":"{a}","operationName":"A","variables":null}`))
	require.NoError(t, err)
	assert.Equal(t, graphql.Request{OperationName: "A"}, request)

	dense := "[" + strings.Repeat("0,", 1_000_000) + "0]"
	for _, body := range []string{`{"variables":{"a":` + dense + `}}`, `{"variables":"{\"a\":` + dense + `}"}`, string(make([]byte, graphql.MaxRequestBytes+1))} {
		_, err := graphql.ParseRequest([]byte(body))
		assert.ErrorIs(t, err, graphql.ErrTooLarge)
	}
}

// A bot that pages through open issues while it closes some must still see each one once.
func TestPaginate_WhileItemsLeave(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		order := graphql.Order[int]{Key: numberKey, Descending: random.IntN(2) == 0}
		items := order.Sorted(random.Perm(random.IntN(30)))
		want, size, backward := slices.Clone(items), 1+random.IntN(7), random.IntN(2) == 0
		if order.Descending {
			slices.Reverse(want)
		}
		seen, cursor := []int{}, ""
		for more := len(items) > 0; more; {
			page := graphql.Page{First: &size, After: &cursor}
			if backward {
				page = graphql.Page{Last: &size, Before: &cursor}
			}
			c, err := order.Paginate(items, page)
			require.NoError(t, err)
			var got []int
			for _, node := range c.Nodes {
				got = append(got, node.(int))
			}
			key := c.PageInfo.EndCursor
			if backward {
				seen, more, key = append(got, seen...), c.PageInfo.HasPreviousPage, c.PageInfo.StartCursor
			} else {
				seen, more = append(seen, got...), c.PageInfo.HasNextPage
			}
			text, _ := key.MarshalText()
			cursor = string(text)
			items = slices.DeleteFunc(items, func(n int) bool { return slices.Contains(got, n) && random.IntN(2) == 0 })
		}
		require.Equal(t, fmt.Sprint(want), fmt.Sprint(seen))
	}
	_, err := graphql.Paginate([]int{1}, graphql.Page{After: new("nonsense")})
	assert.ErrorAs(t, err, new(graphql.BadCursor))
}

// The oracle filters the whole list, and then cuts it as the Relay specification says.
func TestPaginateWhere_AgreesWithFilteringFirst(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	maybe := func(limit int) *int { return []*int{nil, new(random.IntN(limit))}[random.IntN(2)] }
	for range 5000 {
		order := graphql.Order[int]{Key: numberKey, Descending: random.IntN(2) == 0}
		items, mask, sign := order.Sorted(random.Perm(random.IntN(12))), random.Int(), 1
		keep := func(n int) bool { return mask>>n&1 == 1 }
		all := lists.Where(items, keep)
		if order.Descending {
			slices.Reverse(all)
			sign = -1
		}
		page, from, to := graphql.Page{First: maybe(5), Last: maybe(5)}, 0, len(all)
		if after := maybe(12); after != nil {
			page.After, from = cursorOf(*after), len(lists.Where(all, func(n int) bool { return sign*n <= sign**after }))
		}
		if before := maybe(12); before != nil {
			page.Before, to = cursorOf(*before), max(from, len(lists.Where(all, func(n int) bool { return sign*n < sign**before })))
		}
		if page.First != nil {
			to = min(to, from+*page.First)
		}
		if page.Last != nil {
			from = max(from, to-*page.Last)
		}
		c, err := order.PaginateWhere(items, keep, page)
		require.NoError(t, err)
		require.Equal(t, fmt.Sprint(all[from:to], from > 0, to < len(all), len(all)),
			fmt.Sprint(c.Nodes, c.PageInfo.HasPreviousPage, c.PageInfo.HasNextPage, c.TotalCount()))
	}
}

func TestPaginateWhere_TestsOnlyThePageAndItsNeighbours(t *testing.T) {
	order := graphql.Order[int]{Key: numberKey}
	items := order.Sorted(rand.New(rand.NewPCG(5, 6)).Perm(1000))
	for _, page := range []graphql.Page{{First: new(10), After: cursorOf(500)}, {Last: new(10), Before: cursorOf(500)}} {
		tested := 0
		c, err := order.PaginateWhere(items, func(n int) bool { tested++; return n%2 == 0 }, page)
		require.NoError(t, err)
		assert.Len(t, c.Nodes, 10)
		assert.Equal(t, 23, tested)
	}
}

func numberKey(n int) graphql.Key { return graphql.Key{ID: int64(n)} }

func cursorOf(n int) *string {
	text, _ := numberKey(n).MarshalText()
	return new(string(text))
}

func FuzzExecute(f *testing.F) {
	for _, c := range cases {
		f.Add(c.query, c.variables)
	}
	schema, r := newService()
	f.Fuzz(func(t *testing.T, query, variables string) {
		if out := run(schema, r, query, variables); strings.HasPrefix(out, "{") {
			require.NoError(t, json.NewDecoder(strings.NewReader(out)).Decode(new(any)))
		}
	})
}
