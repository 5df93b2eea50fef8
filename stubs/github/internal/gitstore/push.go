package gitstore

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const agent = "git/github-forgerig"

// Push is what a client asks of git-receive-pack. The store reads the request and words the answer;
// its caller decides on each command, since refs and their rules are not kept here.
type Push struct {
	Commands []*Command
	// Atomic is set if the client wants all of the commands or none.
	Atomic bool
	// Messages are shown to the client, each after "remote: ".
	Messages []string

	capabilities []string
	unpackError  string
}

// Command asks to move one ref. Old is ZeroID to create it, and New is ZeroID to delete it.
type Command struct {
	Ref, Old, New string
	// Refusal says why the command was not carried out.
	Refusal string
}

// AdvertisePush returns the answer to the first request of a push.
func AdvertisePush(view View) []byte {
	refs := view.Refs
	if len(refs) == 0 {
		refs = []Ref{{"capabilities^{}", ZeroID}}
	}
	out := serviceHeader(ReceivePack)
	extra := "\x00report-status delete-refs side-band-64k quiet atomic ofs-delta push-options object-format=sha1 agent=" + agent
	for _, ref := range refs {
		out = appendPacket(out, ref.ID+" "+ref.Name+extra+"\n")
		extra = ""
	}
	return append(out, flushPacket...)
}

// ReadPush reads a push's commands, and leaves r at the start of its pack.
// Before a large push, git sends one with no commands to try its credentials.
func ReadPush(r io.Reader) (*Push, error) {
	lines, err := readPackets(r)
	if err != nil {
		return nil, err
	}
	push := &Push{}
	for _, line := range lines {
		if strings.HasPrefix(line, "shallow ") {
			continue // Unpack finds out whether any history is missing
		}
		line, capabilities, _ := strings.Cut(line, "\x00")
		push.capabilities = append(push.capabilities, strings.Fields(capabilities)...)
		parts := strings.SplitN(line, " ", 3)
		if len(parts) != 3 || !IsID(parts[0]) || !IsID(parts[1]) {
			return nil, fmt.Errorf("bad push command %q", line)
		}
		push.Commands = append(push.Commands, &Command{Old: parts[0], New: parts[1], Ref: parts[2]})
	}
	push.Atomic = slices.Contains(push.capabilities, "atomic")
	if slices.Contains(push.capabilities, "push-options") {
		_, err = readPackets(r)
	}
	return push, err
}

// Unpack stores the pack that follows a push's commands, and returns the ids in it.
// If git finds an object malformed or missing, every command is refused.
func (s *Store) Unpack(push *Push, r io.Reader) ([]string, error) {
	if !slices.ContainsFunc(push.Commands, func(c *Command) bool { return c.New != ZeroID }) {
		return nil, nil
	}
	out, err := s.output(r, "index-pack", "--stdin", "--fix-thin", "--strict")
	if refused, ok := errors.AsType[*gitError](err); ok && refused.stderr != "" {
		push.unpackError = "index-pack failed"
		push.Messages = strings.Split(refused.stderr, "\n")
		for _, command := range push.Commands {
			command.Refusal = "failed"
		}
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	index, err := s.disk.adopt(strings.TrimSpace(strings.TrimPrefix(out, "pack")))
	if err != nil {
		return nil, err
	}
	return splitIDs(slices.Concat(index.Names...)), nil
}

// Report returns the answer to the push.
func (p *Push) Report() []byte {
	var status []byte
	if slices.Contains(p.capabilities, "report-status") {
		status = appendPacket(nil, "unpack "+cmp.Or(p.unpackError, "ok")+"\n")
		for _, command := range p.Commands {
			line := "ok " + command.Ref
			if command.Refusal != "" {
				line = "ng " + command.Ref + " " + command.Refusal
			}
			status = appendPacket(status, line+"\n")
		}
		status = append(status, flushPacket...)
	}
	if !slices.Contains(p.capabilities, "side-band-64k") {
		return status
	}
	var out []byte
	for _, message := range p.Messages {
		out = appendBand(out, 2, []byte(message+"\n"))
	}
	return append(appendBand(out, 1, status), flushPacket...)
}
