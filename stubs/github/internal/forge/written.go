package forge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
)

// clientWrites is what clients have put into one repository.
type clientWrites struct {
	objects []string
	// paths is by blob, for those written through the API. A push's are looked up in its commits.
	paths map[string]string
	refs  []string
}

func (r *Repo) noteWrite(ids ...string) { r.written.objects = append(r.written.objects, ids...) }

func (r *Repo) noteFiles(files ...gitstore.Entry) {
	for _, file := range files {
		r.written.paths[file.ID] = file.Path
	}
}

// writeBlob stores a client's file.
func (r *Repo) writeBlob(data []byte) string {
	id := r.Objects.WriteBlob(data)
	r.noteWrite(id)
	return id
}

// WalkWritten visits each object and ref name that clients wrote, in deleted repositories too.
func (f *Forge) WalkWritten(visit func(place string, data []byte)) error {
	for _, repo := range f.everyRepo {
		if err := repo.walkWritten(func(place string, data []byte) { visit(repo.FullName()+": "+place, data) }); err != nil {
			return err
		}
	}
	return nil
}

func (r *Repo) walkWritten(visit func(place string, data []byte)) error {
	for _, name := range r.written.refs {
		visit("the name of a ref", []byte(name))
	}
	paths, err := r.Objects.PathsOf(r.written.objects)
	if err != nil {
		return err
	}
	maps.Copy(paths, r.written.paths)
	for _, path := range slices.Sorted(maps.Values(r.written.paths)) {
		visit("the name of a file", []byte(path))
	}
	seen := map[string]bool{}
	for _, id := range r.written.objects {
		if seen[id] {
			continue
		}
		seen[id] = true
		kind, data, err := r.Objects.Text(id)
		switch {
		case err != nil:
			return err
		case kind == gitstore.KindTree:
			visit("the name of a file in "+cmp.Or(paths[id], "the top folder"), data)
		case paths[id] != "":
			visit("file "+paths[id], data)
		default:
			visit(fmt.Sprintf("%s %.7s", kind, id), data)
		}
	}
	return nil
}
