package rest

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

type deliveryItem struct {
	ID             int64   `json:"id"`
	GUID           string  `json:"guid"`
	DeliveredAt    Time    `json:"delivered_at"`
	Redelivery     bool    `json:"redelivery"`
	Duration       float64 `json:"duration"`
	Status         string  `json:"status"`
	StatusCode     int     `json:"status_code"`
	Event          string  `json:"event"`
	Action         *string `json:"action"`
	InstallationID *int64  `json:"installation_id"`
	RepositoryID   *int64  `json:"repository_id"`
	ThrottledAt    Time    `json:"throttled_at"`
}

func statusCode(d *forge.Delivery) int { return cmp.Or(d.Status, http.StatusBadGateway) }

func renderDelivery(d *forge.Delivery) deliveryItem {
	return deliveryItem{
		ID: d.ID, GUID: d.GUID, DeliveredAt: Time(d.At), Redelivery: d.Redelivery, Duration: float64(d.Duration.Milliseconds()/10) / 100,
		Status: d.Outcome, StatusCode: statusCode(d), Event: d.Event, Action: plainjson.OrNull(d.Action),
		InstallationID: plainjson.OrNull(d.InstallationID), RepositoryID: plainjson.OrNull(d.RepoID),
	}
}

// listDeliveries pages by cursor, newest first. It takes no page number.
func listDeliveries(c *call, hook *forge.Hook) error {
	end := len(hook.Deliveries)
	if cursor := c.arg("cursor"); cursor != "" {
		n, err := strconv.Atoi(strings.TrimPrefix(cursor, "v1_"))
		if err != nil || n < 0 || n > end {
			return forge.Refuse(forge.KindBadRequest, "cursor-invalid", "Invalid cursor").Because("a cursor comes from the Link header")
		}
		end = n
	}
	_, size := c.paging()
	items, wanted := []deliveryItem{}, c.arg("status")
	for ; end > 0 && len(items) < size; end-- {
		if d := hook.Deliveries[end-1]; wanted == "" || (wanted == "success") == (statusCode(d) < http.StatusBadRequest) {
			items = append(items, renderDelivery(d))
		}
	}
	if end > 0 {
		query := maps.Clone(c.query)
		query.Set("cursor", "v1_"+itoa(end))
		c.reply.link = "<" + c.listURL() + "?" + query.Encode() + `>; rel="next"`
	}
	return c.ok(items)
}

func deliveryOf(findHook finder[*forge.Hook]) finder[*forge.Delivery] {
	return func(c *call) (*forge.Delivery, error) {
		hook, err := findHook(c)
		if err != nil {
			return nil, err
		}
		return hook.Delivery(c.id("delivery_id"))
	}
}

func getDelivery(c *call, d *forge.Delivery) error {
	type side struct {
		Headers map[string]string `json:"headers"`
		Payload any               `json:"payload"`
	}
	flat := func(header http.Header) map[string]string {
		values := map[string]string{}
		for name, list := range header {
			values[name] = strings.Join(list, ", ")
		}
		return values
	}
	return c.ok(struct {
		deliveryItem
		URL      string `json:"url"`
		Request  side   `json:"request"`
		Response side   `json:"response"`
	}{renderDelivery(d), d.URL, side{flat(d.Header), json.RawMessage(d.Payload)}, side{flat(d.ResponseHeader), string(d.Response)}})
}

func redeliver(c *call, d *forge.Delivery) error {
	c.Forge.Redeliver(d)
	return c.json(http.StatusAccepted, struct{}{})
}
