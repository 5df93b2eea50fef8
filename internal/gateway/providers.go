package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/credential"
	"github.com/forgerig/forgerig/internal/gateway/provider"
)

func (w *workspace) provider(name string) (credential.Credential, error) {
	found, ok := w.providers[name]
	if !ok {
		return found, notFound("provider", name, w.providers)
	}
	return found, nil
}

func listProviders(c *call) (any, error) {
	return describeAll(c.workspace.providers, func(_ string, p credential.Credential) control.Provider { return p.Provider.Provider }), nil
}

func getProvider(c *call) (any, error) {
	found, err := c.workspace.provider(c.PathValue("name"))
	if err != nil {
		return nil, err
	}
	return found.Provider.Provider, nil
}

func createProvider(c *call) (any, error) {
	settings, err := decode[control.Provider](c)
	if err != nil {
		return nil, err
	}
	if err := checkNew("provider", settings.Name, c.workspace.providers); err != nil {
		return nil, err
	}
	created, badSettings := provider.New(settings)
	secret, badSecret := credential.NewSecret(settings.Credential, nil)
	if err := errors.Join(badSettings, badSecret); err != nil {
		return nil, fmt.Errorf("the provider %q: %w", settings.Name, err)
	}
	c.workspace.providers[settings.Name] = credential.Credential{Provider: created, Secret: secret}
	return nil, nil
}

func rotateCredential(c *call) (any, error) {
	message, err := decode[control.Provider](c)
	if err != nil {
		return nil, err
	}
	found, err := c.workspace.provider(c.PathValue("name"))
	if err != nil {
		return nil, err
	}
	if found.Secret, err = credential.NewSecret(message.Credential, found.Secret); err != nil {
		return nil, err
	}
	c.workspace.providers[found.Name] = found
	return nil, nil
}

func deleteProvider(c *call) (any, error) {
	w := c.workspace
	found, err := w.provider(c.PathValue("name"))
	if err != nil {
		return nil, err
	}
	for _, s := range w.sandboxes {
		if slices.Contains(s.Providers, found.Name) {
			return nil, refuse(http.StatusConflict, "the sandbox %q uses the provider %q", s.Name, found.Name)
		}
	}
	if w.route != nil && w.route.Provider == found.Name {
		w.route = nil
	}
	delete(w.providers, found.Name)
	return nil, nil
}
