package forge

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
)

// Node is the identity of a stored object: its id in REST, and its id in GraphQL.
type Node struct {
	ID     int64
	NodeID string
}

func (n Node) id() int64 { return n.ID }

// firstIDs gives each kind of object, named by the prefix of its node ids, a range of its own, so
// that a client which takes one kind of id for another is refused. As on GitHub, some are past 32 bits.
var firstIDs = map[string]int64{
	"U": 1_000, "O": 50_000, "BOT": 90_000, "A": 300_000, "T": 5_000_000, "MI": 9_000_000, "INST": 40_000_000,
	"RE": 200_000_000, "RA": 250_000_000, "REA": 300_000_000, "R": 700_000_000,
	"PRRC": 2_200_000_000, "PR": 2_600_000_000, "PRR": 3_000_000_000, "IC": 3_400_000_000,
	"I": 3_800_000_000, "LA": 8_000_000_000, "IE": 20_000_000_000, "WFR": 30_000_000_000, "SC": 40_000_000_000,
	"CS": 45_000_000_000, "CR": 50_000_000_000,
}

// nextID counts each kind of object separately, so that the same world always has the same ids.
func (f *Forge) nextID(prefix string) int64 {
	f.lastID[prefix]++
	return cmp.Or(firstIDs[prefix], 100_000_000) + f.lastID[prefix]
}

// newNode gives an object its ids, and makes it known to Node. The prefix is GitHub's own for the type.
func (f *Forge) newNode(prefix string, object any) Node {
	id := f.nextID(prefix)
	node := Node{ID: id, NodeID: NodeID(prefix, id, "")}
	f.nodes[node.NodeID] = object
	f.created = append(f.created, object)
	return node
}

// forget makes a deleted object unknown to Node.
func (f *Forge) forget(node Node) { delete(f.nodes, node.NodeID) }

// Node returns the stored object that has a node id, or nil. It checks no permission.
func (f *Forge) Node(nodeID string) any { return f.nodes[nodeID] }

// nodeHeader starts a packed id, as it starts GitHub's: "kwD" in base64.
const nodeHeader = "\x93\x00\xcf"

// NodeID returns an opaque id. For what is not stored, such as a commit or a ref, the id is the
// repository's and the key says which.
func NodeID(prefix string, id int64, key string) string {
	packed := binary.BigEndian.AppendUint64([]byte(nodeHeader), uint64(id))
	return prefix + "_" + base64.RawURLEncoding.EncodeToString(append(packed, key...))
}

// ParseNodeID undoes NodeID.
func ParseNodeID(nodeID string) (prefix string, id int64, key string, ok bool) {
	prefix, encoded, _ := strings.Cut(nodeID, "_")
	packed, err := base64.RawURLEncoding.DecodeString(encoded)
	packed, found := bytes.CutPrefix(packed, []byte(nodeHeader))
	if err != nil || !found || len(packed) < 8 {
		return "", 0, "", false
	}
	return prefix, int64(binary.BigEndian.Uint64(packed)), string(packed[8:]), true
}

// byID finds an object in a list that is in order of creation.
func byID[T interface{ id() int64 }](items []T, id int64) (found T, ok bool) {
	i, ok := slices.BinarySearchFunc(items, id, func(item T, id int64) int { return cmp.Compare(item.id(), id) })
	if ok {
		found = items[i]
	}
	return found, ok
}
