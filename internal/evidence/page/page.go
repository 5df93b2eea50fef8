// Package page writes the HTML report: one file that loads nothing else.
//
// Each scenario's detail stands in a noscript element. With scripts on, a browser skips over that
// as plain text until the scenario is opened, which keeps a page of thousands quick. With scripts
// off, it is simply there.
package page

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // the page's parts
	"encoding/base64"
	"html/template"
	"strings"

	"github.com/forgerig/forgerig/internal/evidence/report"
	"github.com/forgerig/forgerig/internal/evidence/triage"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// OfRun returns the page of one run.
func OfRun(r *report.Report) ([]byte, error) { return runView(r).render() }

// OfTriage returns the page of a run beside its baseline. An empty locale is English.
func OfTriage(t *triage.Triage, locale string) ([]byte, error) {
	if err := CheckLocale(locale); err != nil {
		return nil, err
	}
	return triageView(t, language(locale)).render()
}

func (v *view) render() ([]byte, error) {
	// A browser hashes the script after it has turned CRLF into LF, and git may have checked it out with CRLF.
	source := strings.ReplaceAll(script, "\r\n", "\n")
	digest := sha256.Sum256([]byte(source))
	t, err := template.New("page").Funcs(template.FuncMap{
		"t":          v.Language.text,
		"count":      v.Language.count,
		"style":      func() template.CSS { return template.CSS(style) },
		"script":     func() template.JS { return template.JS(source) },
		"scriptHash": func() string { return base64.StdEncoding.EncodeToString(digest[:]) },
	}).Parse(layout)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, v)
	return out.Bytes(), err
}
