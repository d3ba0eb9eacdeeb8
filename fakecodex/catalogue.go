package fakecodex

import (
	"strings"

	"github.com/agentsim/agentsim/fakecodex/wire"
)

// listModelIDs returns a subset of the release's models, with the default first.
func (p *profile) listModelIDs() []string {
	if p.isLegacy() {
		return []string{"gpt-5.5", "gpt-5.4"}
	}
	return []string{builtInSettings.Model, "gpt-5.5"}
}

// isCatalogueModel reports whether model belongs to a model family of the release.
func (p *profile) isCatalogueModel(model string) bool {
	return strings.HasPrefix(model, "gpt-5") || strings.HasPrefix(model, "gpt-6") && !p.isLegacy()
}

func (s *step) listModels(c untypedRequest) *requestError {
	var efforts, models []wire.Raw
	for _, effort := range []string{"low", "medium", "high"} {
		efforts = append(efforts, s.formatJSON(`{"reasoningEffort":%,"description":%}`, effort, "The same replies, at "+effort+" effort"))
	}
	for i, id := range s.listModelIDs() {
		models = append(models, s.formatJSON(`{"id":%,"model":%,"upgrade":null,"upgradeInfo":null,"availabilityNux":null,"displayName":%,`+
			`"description":"Does as the prompt scripts.","hidden":false,"supportedReasoningEfforts":%,"defaultReasoningEffort":"low",`+
			`"inputModalities":["text","image"],"supportsPersonality":false,"additionalSpeedTiers":["fast"],`+
			`"serviceTiers":[{"id":"priority","name":"Fast","description":"The same replies"}],"defaultServiceTier":null,"isDefault":%}`,
			id, id, id, efforts, i == 0))
	}
	return s.respondWithJSON(c, `{"data":%,"nextCursor":null}`, models)
}

// getSupportedTier returns the thread's service tier, or "" if its model does not support the tier.
func (t scope) getSupportedTier() wire.Tier {
	s := t.Details.Settings
	if s.Tier == "default" || s.Tier == "flex" && !t.isLegacy() || s.Tier == "priority" && t.isCatalogueModel(s.Model) {
		return s.Tier
	}
	return ""
}

// warnIfUnknownModel emits the warning that precedes each turn whose model is not in the catalogue.
func (t scope) warnIfUnknownModel() {
	if model := t.Details.Settings.Model; !t.isCatalogueModel(model) {
		t.emitWarning("Model metadata for `" + model + "` not found. Defaulting to fallback metadata; this can degrade performance and cause issues.")
	}
}

// warnIfUnsupportedTier, like warnIfModelChanged, is called when a thread is loaded.
func (t scope) warnIfUnsupportedTier() {
	s := t.Details.Settings
	if s.Tier != t.getSupportedTier() && !t.isLegacy() {
		t.emitWarning("Configured service tier `" + string(s.Tier) + "` is not advertised as supported for model `" + s.Model + "` and will be omitted from requests.")
	}
}

func (t scope) warnIfModelChanged() {
	if len(t.Turns) == 0 {
		return
	}
	old, model := t.getLastTurn().Model, t.Details.Settings.Model
	if old != model {
		t.emitWarning("This session was recorded with model `" + old + "` but is resuming with `" + model + "`. Consider switching back to `" +
			old + "` as it may affect Codex performance.")
	}
}
