package docker

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
)

const (
	// repository is under a domain that cannot exist, so that no mistake can pull from it.
	repository   = "forgerig.invalid/rig"
	buildTimeout = 10 * time.Minute
)

// Contents says what an image holds besides this program.
type Contents struct {
	// Base is an image of the user's own, which the engine must have. If empty, there is none.
	Base string
	// Programs are programs of the host, by path. Each is packed with its libraries, and put in /usr/bin.
	Programs []string
	// Files are further files, by absolute path.
	Files map[string][]byte
}

// Image is an image that the engine has.
type Image struct {
	// Self is the command that runs this program in it.
	Self []string
	Tag  string
}

// Image returns an image with the given contents, and builds it unless the engine has it.
func (e *Engine) Image(ctx context.Context, contents Contents) (Image, error) {
	return remember(contents, func() (Image, error) { return e.findOrBuild(ctx, contents) })
}

func (e *Engine) findOrBuild(ctx context.Context, contents Contents) (Image, error) {
	ctx, cancel := context.WithTimeout(ctx, buildTimeout)
	defer cancel()
	base, err := e.imageID(ctx, contents.Base)
	if err != nil {
		return Image{}, err
	} else if base == "" && contents.Base != "" {
		return Image{}, fmt.Errorf("the engine has no image %q, and forgerig pulls nothing: run `docker pull %s` first", contents.Base, contents.Base)
	}
	files, self, err := e.pack(ctx, contents)
	if err != nil {
		return Image{}, err
	}
	files["Dockerfile"] = file{content: fmt.Appendf(nil, "FROM %s\nCOPY %s/ /\nLABEL %s=image\n", cmp.Or(base, "scratch"), rootFolder, Label)}
	digest, err := files.digest()
	if err != nil {
		return Image{}, err
	}
	image := Image{Self: self, Tag: repository + ":" + digest}

	if id, err := e.imageID(ctx, image.Tag); id != "" || err != nil {
		return image, err
	}
	if _, err := e.provider.BuildImage(ctx, &build{tag: image.Tag, files: files}); err != nil {
		return Image{}, cmp.Or(context.Cause(ctx), err)
	}
	return image, nil
}

func (e *Engine) pack(ctx context.Context, contents Contents) (files tree, self []string, err error) {
	files = tree{}
	for path, content := range contents.Files {
		files.put(path, file{content: content})
	}
	for _, program := range contents.Programs {
		if !e.IsNative() {
			return nil, nil, fmt.Errorf("%s is no program for linux/%s, so it cannot be packed: name an image that has it with --image", program, e.arch)
		}
		if err := files.addProgram(ctx, programName(program), program); err != nil {
			return nil, nil, err
		}
	}
	binary, err := e.guestBinary(ctx)
	if err != nil {
		return nil, nil, err
	}
	if contents.Base != "" {
		self, err = files.addApart(ctx, binary)
		return files, self, err
	}
	return files, []string{"/usr/bin/forgerig"}, files.addProgram(ctx, "forgerig", binary)
}

// imageID returns "" for an image that the engine does not have.
func (e *Engine) imageID(ctx context.Context, name string) (string, error) {
	found, err := e.api.ImageInspect(ctx, name)
	if err != nil && !errdefs.IsNotFound(err) {
		return "", fmt.Errorf("look for the image %q: %w", name, err)
	}
	return found.ID, nil
}

// build has options of its own, as the library's would run the user's credential helpers.
type build struct {
	testcontainers.ContainerRequest
	tag   string
	files tree
}

func (b *build) BuildOptions() (client.ImageBuildOptions, error) {
	archive, w := io.Pipe()
	go func() { w.CloseWithError(b.files.writeTar(w)) }()
	return client.ImageBuildOptions{Context: archive, Tags: []string{b.tag}, Remove: true, ForceRemove: true}, nil
}
