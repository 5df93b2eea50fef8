// Command stable prints the ledgers of a report in a form that must be the same in every round of the soak.
package main

import (
	_ "embed"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/evidence/report"
)

//go:embed varying.txt
var varying string

// commitID matches what depends on the time of a commit that a program makes.
var commitID = regexp.MustCompile(`\b[0-9a-f]{40}\b`)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: stable REPORT")
	}
	r, err := report.Read(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range r.Results {
		fmt.Println("==", c.Name, c.Status)
		if c.Ledger != nil && compared(c.Name) != "status" {
			fmt.Print(commitID.ReplaceAllString(text(c), "<commit>"))
		}
	}
}

// compared returns what varying.txt says of a scenario, or "".
func compared(name string) string {
	for line := range strings.Lines(varying) {
		if words := strings.Fields(line); len(words) > 1 && "testdata/"+words[0] == name {
			return words[1]
		}
	}
	return ""
}

func text(c report.Case) string {
	level := compared(c.Name)
	var lines []string
	for _, r := range c.Ledger.Requests {
		line := fmt.Sprintln(r.Service, r.Method, r.Host, r.Path, r.Query, r.Op, r.Actor, r.Origin, r.Status, r.Rule, r.Fault)
		if level != "requests" {
			line += fmt.Sprintln(r.Header) + fmt.Sprintln(r.Body)
		}
		lines = append(lines, line)
	}
	if level != "" {
		slices.Sort(lines)
	}
	return strings.Join(lines, "")
}
