package yamldoc

import (
	"bytes"

	"go.yaml.in/yaml/v4"

	"github.com/forgerig/forgerig/internal/plainjson"
)

// writeJSON renders a node as compact JSON, in the order written.
func (d *Doc) writeJSON(out *bytes.Buffer, n *yaml.Node) {
	switch n = resolve(n); n.Kind {
	case yaml.MappingNode:
		out.WriteByte('{')
		for i, p := range d.pairs(n) {
			if i > 0 {
				out.WriteByte(',')
			}
			d.writeScalar(out, p.key, p.key.Value)
			out.WriteByte(':')
			d.writeJSON(out, p.value)
		}
		out.WriteByte('}')
	case yaml.SequenceNode:
		out.WriteByte('[')
		for i, item := range n.Content {
			if i > 0 {
				out.WriteByte(',')
			}
			d.writeJSON(out, item)
		}
		out.WriteByte(']')
	default:
		var value any = n.Value
		if tag := n.ShortTag(); tag != "!!str" && tag != "!!timestamp" && n.Decode(&value) != nil {
			value = n.Value
		}
		d.writeScalar(out, n, value)
	}
}

func (d *Doc) writeScalar(out *bytes.Buffer, n *yaml.Node, value any) {
	if err := plainjson.NewEncoder(out).Encode(value); err != nil {
		d.errorAt(n.Line, "%s cannot be written as JSON", describe(n))
		return
	}
	out.Truncate(out.Len() - 1)
}
