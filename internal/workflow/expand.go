package workflow

import (
	"reflect"
	"regexp"
	"strings"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/credential"
	"github.com/forgerig/forgerig/internal/gateway/provider"
	"github.com/forgerig/forgerig/internal/yamldoc"
)

var reference = regexp.MustCompile(`\$?\$\{[^}]*\}`)

// expander replaces ${NAME} in decoded values, where no value can change the document's structure.
type expander struct {
	*yamldoc.Doc
	getenv func(string) string
}

func expandAll(doc *yamldoc.Doc, task *Task, getenv func(string) string) {
	expander{doc, getenv}.walk(reflect.ValueOf(task))
}

func (e expander) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(e.text(v.Addr().Interface(), v.String()))
	case reflect.Pointer:
		e.walk(v.Elem())
	case reflect.Struct:
		for _, field := range v.Fields() {
			e.walk(field)
		}
	case reflect.Slice:
		for i := range v.Len() {
			e.walk(v.Index(i))
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			v.SetMapIndex(key, reflect.ValueOf(e.text(v.Addr().Interface(), value.String())))
		}
	}
}

func (e expander) text(at any, text string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		if literal, escaped := strings.CutPrefix(found, "$$"); escaped {
			return "$" + literal
		}
		name := found[2 : len(found)-1]
		value := e.getenv(name)
		if value == "" {
			e.Errorf(at, "the variable in %s is not set; write $%[1]s for the text itself", found)
		} else if holder := e.credentialIn(value); holder != "" {
			e.Errorf(at, "%s would put the credential in %s into the task; attach a provider, and the sandbox gets a placeholder", found, holder)
		}
		return value
	})
}

// credentialIn returns the name of a well-known credential variable whose value is in text.
func (e expander) credentialIn(text string) string {
	names := []string{control.EnvToken, control.EnvRigToken, control.EnvClientSecret}
	for _, providerType := range provider.Types() {
		names = append(names, provider.DefaultEnv(providerType)...)
	}
	for _, name := range names {
		if secret := e.getenv(name); len(secret) >= credential.MinBytes && strings.Contains(text, secret) {
			return name
		}
	}
	return ""
}
