#include "envelope.hpp"

#include <fmt/format.h>

#include "testwake/base/codec.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/units.hpp"
#include "testwake/storage/blob_store.hpp"

namespace testwake::cache {
namespace {

constexpr std::string_view kBlobFormat = "testwake shared 1";
constexpr std::string_view kLetterFormat = "testwake shared letter 1";
constexpr size_t kMostUnpackedInARun = 512U << 20U;

}  // namespace

Envelope::Envelope(std::vector<storage::PublicKey> trusted,
                   std::optional<storage::SigningKey> signer)
    : trusted_(std::move(trusted)), signer_(signer) {
  if (signer_) own_.push_back(signer_->public_key());
}

std::optional<std::string> Envelope::wrap(const Digest& name, std::string_view record) const {
  if (record.size() > kLargestRecord) return std::nullopt;
  const std::string letter =
      std::move(Encoder(kLetterFormat).digest(name).text(packed(record))).seal();
  std::string blob =
      std::move(Encoder(kBlobFormat).text(letter).text(signer_ ? signer_->sign(letter) : ""))
          .seal();
  if (blob.size() > storage::kLargestBlob) return std::nullopt;
  return blob;
}

std::string Envelope::unwrap(const Digest& name, const std::optional<std::string>& blob,
                             From from) const {
  if (!blob) return "";
  auto outer = Decoder::open(kBlobFormat, *blob);
  const std::string_view letter = outer ? outer->text() : "";
  const std::string_view signature = outer ? outer->text() : "";
  auto inner = Decoder::open(kLetterFormat, letter);
  if (!inner || inner->digest() != name) {
    note_damage();
    return "";
  }
  const auto& keys = from == From::ThisWriter ? own_ : trusted_;
  const auto signed_it = [&](const storage::PublicKey& key) {
    return key.verifies(letter, signature);
  };
  if (!keys.empty() && std::none_of(keys.begin(), keys.end(), signed_it)) {
    if (from == From::AnyTrusted) untrusted_ = true;
    return "";
  }
  auto record = unpacked(inner->text());
  if (!record) note_damage();
  count(record ? record->size() : kLargestRecord);
  return std::move(record).value_or("");
}

void Envelope::count(size_t bytes) const {
  if ((total_ += bytes) <= kMostUnpackedInARun) return;
  throw Error(fmt::format("its entries unpack to more than {}; check who can write there",
                          units::format_size(kMostUnpackedInARun)));
}

std::string_view Envelope::complaint() const {
  if (untrusted_) return "has entries that no trusted key signed; their tests run again";
  return damaged_ ? "has damaged entries; their tests run again" : "";
}

}  // namespace testwake::cache
