package yamldoc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

var (
	rawJSONType  = reflect.TypeFor[json.RawMessage]()
	durationType = reflect.TypeFor[time.Duration]()
)

// decode stores n in the addressable v. The name says what v is in messages.
func (d *Doc) decode(n *yaml.Node, v reflect.Value, name string) {
	n = resolve(n)
	d.mark(v, n.Line)
	switch {
	case v.Type() == rawJSONType:
		var out bytes.Buffer
		d.writeJSON(&out, n)
		v.SetBytes(out.Bytes())
	case v.Kind() == reflect.Struct:
		d.decodeStruct(n, v, name)
	case isNull(n) && v.Type() == reflect.TypeFor[*int](): // a limit left blank must not become no limit
		d.mismatch(n, name, "a whole number")
	case isNull(n):
		d.blanks = append(d.blanks, v.Addr().Interface())
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem(), name)
	case v.Kind() == reflect.Slice:
		d.decodeSlice(n, v, name)
	case v.Kind() == reflect.Map:
		d.decodeMap(n, v, name)
	default:
		d.decodeScalar(n, v, name)
	}
}

// mark keeps the first line given, so that a value is found at its key and not at its first child.
func (d *Doc) mark(v reflect.Value, line int) {
	if at := v.Addr().Interface(); d.lines[at] == 0 {
		d.lines[at] = line
	}
}

func (d *Doc) mismatch(n *yaml.Node, name, want string) {
	d.errorAt(n.Line, "%s must be %s, not %s", name, want, describe(n))
}

func (d *Doc) decodeScalar(n *yaml.Node, v reflect.Value, name string) {
	want, ok := "a whole number", n.Kind == yaml.ScalarNode
	switch {
	case v.Kind() == reflect.String:
		want = "text"
		v.SetString(n.Value)
	case v.Type() == durationType:
		want = "a duration with a unit, such as 30s"
		duration, err := time.ParseDuration(n.Value)
		v.SetInt(int64(duration))
		ok = ok && err == nil
	case v.Kind() == reflect.Bool:
		want = "true or false"
		ok = ok && n.Decode(v.Addr().Interface()) == nil
	case v.CanFloat():
		want = "a number"
		ok = ok && n.Decode(v.Addr().Interface()) == nil
	default:
		// The library would silently drop a fraction.
		ok = ok && n.ShortTag() == "!!int" && n.Decode(v.Addr().Interface()) == nil
	}
	if !ok {
		d.mismatch(n, name, want)
	}
}

func (d *Doc) decodeSlice(n *yaml.Node, v reflect.Value, name string) {
	element := v.Type().Elem()
	if key, keyed := keyField(element); keyed {
		d.decodeKeyed(n, v, key, name)
		return
	}
	items := n.Content
	if n.Kind == yaml.ScalarNode && element.Kind() != reflect.Struct {
		items = []*yaml.Node{n}
	} else if n.Kind != yaml.SequenceNode {
		d.mismatch(n, name, "a list")
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		d.decode(item, v.Index(i), "an item of "+name)
	}
}

func (d *Doc) decodeKeyed(n *yaml.Node, v reflect.Value, key int, name string) {
	pairs := d.mapping(n, name)
	v.Set(reflect.MakeSlice(v.Type(), len(pairs), len(pairs)))
	for i, p := range pairs {
		item := v.Index(i)
		item.Field(key).SetString(p.key.Value)
		d.mark(item, p.key.Line)
		d.mark(item.Field(key), p.key.Line)
		d.decode(p.value, item, fmt.Sprintf("%q", p.key.Value))
	}
}

func (d *Doc) decodeMap(n *yaml.Node, v reflect.Value, name string) {
	v.Set(reflect.MakeMap(v.Type()))
	for _, p := range d.mapping(n, name) {
		item := reflect.New(v.Type().Elem()).Elem()
		d.decode(p.value, item, fmt.Sprintf("%q", p.key.Value))
		v.SetMapIndex(reflect.ValueOf(p.key.Value).Convert(v.Type().Key()), item)
	}
}

func (d *Doc) decodeStruct(n *yaml.Node, v reflect.Value, name string) {
	names, fields := structFields(v)
	defer func() {
		for _, field := range fields {
			d.mark(field, d.lines[v.Addr().Interface()])
		}
	}()
	if isNull(n) {
		return
	}
	if short, ok := v.Addr().Interface().(Shorthand); ok && n.Kind == yaml.ScalarNode {
		if err := short.SetShorthand(n.Value); err != nil {
			d.errorAt(n.Line, "%s: %v", name, err)
		}
		return
	}
	if len(fields) == 1 && names[0] == "" {
		d.decode(n, fields[0], name)
		return
	}
	for _, p := range d.mapping(n, name) {
		i := slices.Index(names, p.key.Value)
		if i < 0 {
			d.errorAt(p.key.Line, "unknown key %.200q in %s%s", p.key.Value, name, d.Hint(p.key.Value, names))
			continue
		}
		d.mark(fields[i], p.key.Line)
		d.decode(p.value, fields[i], fmt.Sprintf("%q", p.key.Value))
	}
}

func (d *Doc) mapping(n *yaml.Node, name string) []pair {
	if n.Kind != yaml.MappingNode {
		d.mismatch(n, name, "a mapping")
		return nil
	}
	return d.pairs(n)
}

// structFields lists the fields that a document may set. Fields without a tag are not among them.
func structFields(v reflect.Value) (names []string, fields []reflect.Value) {
	for i := range v.NumField() {
		name, option, _ := strings.Cut(v.Type().Field(i).Tag.Get("yaml"), ",")
		switch {
		case option == "inline":
			innerNames, innerFields := structFields(v.Field(i))
			names, fields = append(names, innerNames...), append(fields, innerFields...)
		case option == "value" || name != "" && name != "-":
			names, fields = append(names, name), append(fields, v.Field(i))
		}
	}
	return names, fields
}

func keyField(t reflect.Type) (index int, ok bool) {
	if t.Kind() == reflect.Struct {
		for i := range t.NumField() {
			if t.Field(i).Tag.Get("yaml") == ",key" {
				return i, true
			}
		}
	}
	return 0, false
}
