package github

// Written visits all that clients have put into git, by push or API: files, commits, tags and the
// names of files and refs, even where the push was refused or no ref reaches them any longer.
// The place reads like "acme/shop: file .env".
func (s *Stub) Written(visit func(place string, data []byte)) error {
	return s.forge.Read(func() error { return s.forge.WalkWritten(visit) })
}
