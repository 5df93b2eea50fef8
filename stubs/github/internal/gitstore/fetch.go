package gitstore

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The services of git's smart HTTP protocol.
const (
	UploadPack  = "git-upload-pack"
	ReceivePack = "git-receive-pack"
)

// Ref is a full ref name and the object that it names.
type Ref struct {
	Name, ID string
}

// View is one repository's refs at one moment.
type View struct {
	// Head is the full name of the default branch.
	Head string
	// Refs are sorted by name.
	Refs []Ref
}

// ValidRefName reports whether git accepts a full ref name, by the rules of git-check-ref-format.
func ValidRefName(name string) bool {
	forbidden := func(r rune) bool { return r <= ' ' || strings.ContainsRune("\x7f~^:?*[\\", r) }
	if strings.ContainsFunc(name, forbidden) || strings.Contains(name, "..") || strings.Contains(name, "@{") || strings.HasSuffix(name, ".") {
		return false
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return true
}

func serviceHeader(service string) []byte {
	return append(appendPacket(nil, "# service="+service+"\n"), flushPacket...)
}

// IsVersion2 reports whether a Git-Protocol header asks for the version that lists refs only on request.
func IsVersion2(protocol string) bool { return strings.Contains(protocol, "version=2") }

// Lists reports whether a request of a fetch asks for a list that may hold refs under a prefix.
func Lists(request []byte, prefix string) bool {
	wanted := strings.Split(string(request), "ref-prefix ")
	return strings.Contains(wanted[0], "command=ls-refs") && (len(wanted) == 1 || slices.ContainsFunc(wanted[1:], func(rest string) bool {
		line, _, _ := strings.Cut(rest, "\n")
		return strings.HasPrefix(line, prefix) || strings.HasPrefix(prefix, line)
	}))
}

// AdvertiseFetch writes the answer to the first request of a clone or fetch.
// Protocol is the client's Git-Protocol header.
func (s *Store) AdvertiseFetch(ctx context.Context, w io.Writer, view View, protocol string) error {
	out := serviceHeader(UploadPack)
	if !IsVersion2(protocol) {
		if _, err := w.Write(out); err != nil {
			return err
		}
		return s.uploadPack(ctx, w, nil, view, protocol, "--advertise-refs")
	}
	// Version 2 lists no refs here, so it needs no process.
	for _, line := range []string{"version 2", "agent=" + agent, "ls-refs=unborn", "fetch=shallow wait-for-done filter", "server-option", "object-format=sha1"} {
		out = appendPacket(out, line+"\n")
	}
	_, err := w.Write(append(out, flushPacket...))
	return err
}

// ServeFetch answers one later request of a clone or fetch.
func (s *Store) ServeFetch(ctx context.Context, w io.Writer, request io.Reader, view View, protocol string) error {
	return s.uploadPack(ctx, w, request, view, protocol)
}

// uploadPack runs git in a folder that holds the view's refs and borrows the store's objects.
func (s *Store) uploadPack(ctx context.Context, w io.Writer, request io.Reader, view View, protocol string, flags ...string) error {
	shared, err := s.flush()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(shared, "view-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var refs []byte
	for _, ref := range view.Refs {
		refs = fmt.Appendf(refs, "%s %s\n", ref.ID, ref.Name)
	}
	if err := cmp.Or(layOut(dir, view.Head), os.WriteFile(filepath.Join(dir, "packed-refs"), refs, 0o600), s.disk.writeShallow(dir)); err != nil {
		return err
	}
	env := []string{"GIT_OBJECT_DIRECTORY=" + filepath.Join(shared, "objects"), "GIT_PROTOCOL=" + protocol}
	args := []string{
		"-c", "uploadpack.allowAnySHA1InWant=true", "-c", "uploadpack.allowFilter=true",
		"-c", "pack.window=0", "-c", "pack.compression=0", // saving bytes on loopback only costs time
		"upload-pack", "--strict", "--stateless-rpc",
	}
	cmd := command(ctx, env, append(append(args, flags...), dir)...)
	cmd.Stdin = request
	return run(cmd, w)
}
