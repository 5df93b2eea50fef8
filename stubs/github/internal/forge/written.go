package forge

import "github.com/forgerig/forgerig/stubs/github/internal/gitstore"

// clientWrite is the objects of one push or API call.
type clientWrite struct {
	repo  *Repo
	actor string
	ids   []string
	// paths is nil if they have to be looked up in the commits among ids.
	paths map[string]string
}

// Written is a file, commit or tag that a client put into git, even if no ref reaches it.
type Written struct {
	Repo, Actor string
	// Kind is "blob", "commit" or "tag", and ID is the object's id.
	Kind, ID string
	// Path is empty for a commit or tag, and for a blob that no tree was given.
	Path string
	// Data is the content of a file, or a commit or tag with its headers and message.
	Data []byte
}

func (f *Forge) noteWrite(c *Caller, repo *Repo, ids ...string) {
	f.writes = append(f.writes, clientWrite{repo: repo, actor: c.Login(), ids: ids})
}

func (f *Forge) noteFiles(c *Caller, repo *Repo, files ...gitstore.Entry) {
	write := clientWrite{repo: repo, actor: c.Login(), paths: map[string]string{}}
	for _, file := range files {
		write.paths[file.ID] = file.Path
	}
	f.writes = append(f.writes, write)
}

// writeBlob stores a client's file.
func (f *Forge) writeBlob(c *Caller, repo *Repo, data []byte) string {
	id := repo.Objects.WriteBlob(data)
	f.noteWrite(c, repo, id)
	return id
}

// WalkWritten visits each object that clients wrote, once for each repository, in order of writing.
func (f *Forge) WalkWritten(visit func(Written) error) error {
	type key struct {
		repo *Repo
		id   string
	}
	paths := map[key]string{}
	for _, write := range f.writes {
		found := write.paths
		if found == nil {
			var err error
			if found, err = write.repo.Objects.PathsOf(write.ids); err != nil {
				return err
			}
		}
		for id, path := range found {
			if paths[key{write.repo, id}] == "" {
				paths[key{write.repo, id}] = path
			}
		}
	}
	seen := map[key]bool{}
	for _, write := range f.writes {
		for _, id := range write.ids {
			at := key{write.repo, id}
			if seen[at] {
				continue
			}
			seen[at] = true
			kind, data, err := write.repo.Objects.Text(id)
			if err == nil && kind != gitstore.KindTree {
				err = visit(Written{write.repo.FullName(), write.actor, kind.String(), id, paths[at], data})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
