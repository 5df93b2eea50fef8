// Command manual writes docs/github.md: page.md, with the modelled operations filled in.
package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"strings"
	"text/template"

	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/stubs/github/internal/rest"
)

//go:embed page.md
var page string

type row struct{ ID, Request, Accepts string }

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: manual FILE")
		os.Exit(2)
	}
	text, err := render()
	if err == nil {
		err = os.WriteFile(os.Args[1], text, 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
		os.Exit(1)
	}
}

func render() ([]byte, error) {
	modelled := rest.Modelled()
	groups := map[string][]row{}
	for _, op := range contract.Operations() {
		if accepts, ok := modelled[op.ID]; ok {
			group, _, _ := strings.Cut(op.ID, "/")
			request := op.Method + " " + strings.Replace(op.Template(), "/repos/{owner}/{repo}", "R", 1)
			groups[group] = append(groups[group], row{op.ID, request, string(accepts)})
		}
	}
	parsed, err := template.New("page").Parse(page)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = parsed.Execute(&out, struct {
		Modelled, Published int
		Groups              map[string][]row
	}{len(modelled), len(contract.Operations()), groups})
	return out.Bytes(), err
}
