package yamldoc

import (
	"fmt"

	"go.yaml.in/yaml/v4"
)

type pair struct{ key, value *yaml.Node }

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
}

func describe(n *yaml.Node) string {
	switch n.Kind {
	case yaml.MappingNode:
		return "a mapping"
	case yaml.SequenceNode:
		return "a list"
	default:
		return fmt.Sprintf("%.60q", n.Value)
	}
}

// pairs returns a mapping's entries with `<<` merges applied, and reports repeated keys.
func (d *Doc) pairs(n *yaml.Node) []pair {
	var own, merged []pair
	seen := make(map[string]int, len(n.Content)/2)
	for i := 0; i < len(n.Content); i += 2 {
		key, value := resolve(n.Content[i]), resolve(n.Content[i+1])
		switch first, repeated := seen[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			d.errorAt(key.Line, "a key must be text, not %s", describe(key))
		case key.ShortTag() == "!!merge":
			merged = append(merged, d.mergedPairs(value)...)
		case repeated:
			d.errorAt(key.Line, "key %q is already set on line %d", key.Value, first+d.source.Offset)
		default:
			seen[key.Value] = key.Line
			own = append(own, pair{key, value})
		}
	}
	for _, p := range merged {
		if _, overridden := seen[p.key.Value]; !overridden {
			seen[p.key.Value] = p.key.Line
			own = append(own, p)
		}
	}
	return own
}

func (d *Doc) mergedPairs(n *yaml.Node) []pair {
	switch n.Kind {
	case yaml.MappingNode:
		return d.pairs(n)
	case yaml.SequenceNode:
		var all []pair
		for _, item := range n.Content {
			all = append(all, d.mergedPairs(resolve(item))...)
		}
		return all
	default:
		d.errorAt(n.Line, "<< merges a mapping, not %s", describe(n))
		return nil
	}
}
