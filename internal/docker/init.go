package docker

import "github.com/forgerig/forgerig/internal/docker/noscan"

func init() { noscan.Restore() }
