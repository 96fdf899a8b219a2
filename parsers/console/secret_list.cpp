#include "parsers/console/secret_list.hpp"

#include "models/run/masking.hpp"
#include "models/text.hpp"
#include "parsers/signature.hpp"

namespace bootfarm {

SecretList::SecretList(const std::vector<Stage>& stages) : stages_(&stages) {
  add(certain_secrets(stages));
}

/// A password that is also the user's name is in the profile anyway, and its masks would give it
/// away.
bool SecretList::is_typed_openly(const Secret& secret) const {
  return std::ranges::any_of(*stages_, [&](const Stage& stage) {
    const auto lines = typed_lines(stage.send);
    return !lines.empty() && trim(lines.front()) == secret.text &&
           !likely_secret_lines(stage).front() &&
           std::ranges::any_of(stage.markers, [](const std::string& marker) {
             return leads_to_password(marker, "");
           });
  });
}

void SecretList::add(const std::vector<Secret>& secrets) {
  for (const Secret& secret : secrets)
    if (secret.text != withheld_send && std::ranges::count(secrets_, secret) == 0 &&
        !is_typed_openly(secret))
      secrets_.push_back(secret);
}

void SecretList::mask_signature(std::string& signature) const {
  // A signature has N for each number, which would leave the rest of a secret to be read.
  std::vector<Secret> forms = secrets_;
  for (Secret secret : secrets_)
    if (secret.text = normalise(secret.text); secret.text.size() > std::string_view("ADDR").size())
      forms.push_back(std::move(secret));
  signature = masked(std::move(signature), forms);
}

void SecretList::mask(Finding& finding) const {
  mask_signature(finding.signature);
  finding.excerpt = masked(std::move(finding.excerpt), secrets_);
}

void SecretList::mask(Outcome& outcome) {
  add(outcome.secrets);
  for (Secret& secret : outcome.secrets)
    secret.text.clear();
  if (secrets_.empty())
    return;
  mask_signature(outcome.signature);
  for (std::string* text : {&outcome.excerpt, &outcome.kernel_version})
    *text = masked(std::move(*text), secrets_);
  for (CollectedFile& file : outcome.collected)
    file.excerpt = masked(std::move(file.excerpt), secrets_);
  for (Finding& finding : outcome.findings)
    mask(finding);
}

} // namespace bootfarm
