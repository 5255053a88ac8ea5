#include "client/slurm/shared/seal.hpp"

#include "protocol/base/base64.hpp"
#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"
#include "protocol/settings/key_file.hpp"
#include "protocol/slurm/pack.hpp"

#include <sodium.h>

namespace sluarun::slurm {
namespace {

constexpr std::size_t nonce_bytes = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES;
constexpr std::size_t overhead = nonce_bytes + crypto_aead_xchacha20poly1305_ietf_ABYTES;

const unsigned char* bytes_of(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
}

unsigned char* room_in(std::string& text) {
    return reinterpret_cast<unsigned char*>(text.data());
}

} // namespace

Result<SealingKey> SealingKey::load(const std::filesystem::path& file, uid_t slurm_user) {
    if (::sodium_init() < 0)
        return Error{"libsodium did not start"};
    const auto secrets = read_keys(file, slurm_user);
    if (!secrets)
        return secrets.error();
    SealingKey key;
    static_assert(sizeof(Bytes) == crypto_aead_xchacha20poly1305_ietf_KEYBYTES);
    for (const std::string& secret : *secrets)
        ::crypto_generichash(key.keys_.emplace_back().data(), sizeof(Bytes), bytes_of(secret),
                             secret.size(), nullptr, 0);
    return key;
}

Result<std::string> SealingKey::seal(const SealedRun& sealed_run, std::string_view run) const {
    static_assert(overhead + sizeof sealed_run.sluid == sealing_overhead);
    if (const auto fits = check_sealable(sealed_run.jobinfo); !fits)
        return fits.error();
    const auto packed = pack(sealed_run.jobinfo, "jobinfo");
    if (!packed)
        return packed.error();
    std::string plain;
    append_big_endian(plain, static_cast<std::uint64_t>(sealed_run.sluid), sizeof sealed_run.sluid);
    plain += *packed;

    std::string box(overhead + plain.size(), '\0');
    unsigned char* nonce = room_in(box);
    ::randombytes_buf(nonce, nonce_bytes);
    ::crypto_aead_xchacha20poly1305_ietf_encrypt(nonce + nonce_bytes, nullptr, bytes_of(plain),
                                                 plain.size(), bytes_of(run), run.size(), nullptr,
                                                 nonce, keys_.front().data());
    return encode_base64(box);
}

Result<SealedRun> SealingKey::open(std::string_view sealed, std::string_view run) const {
    const Error refusal{"the jobinfo in AdminComment is stale or forged, or was sealed with "
                        "another key-file"};
    if (sealed.size() > max_sealed_bytes)
        return refusal;
    const auto box = decode_base64(sealed);
    if (!box || box->size() < overhead)
        return refusal;
    std::string plain(box->size() - overhead, '\0');
    const unsigned char* nonce = bytes_of(*box);
    const auto fitting = std::ranges::find_if(keys_, [&](const Bytes& key) {
        return ::crypto_aead_xchacha20poly1305_ietf_decrypt(
                   room_in(plain), nullptr, nullptr, nonce + nonce_bytes, box->size() - nonce_bytes,
                   bytes_of(run), run.size(), nonce, key.data()) == 0;
    });
    if (fitting == keys_.end())
        return refusal;

    ByteReader reader(plain);
    SealedRun sealed_run{.has_spare_key = fitting != keys_.begin()};

    sealed_run.sluid = static_cast<Sluid>(reader.big_endian(sizeof sealed_run.sluid));
    sealed_run.jobinfo = unpack(reader);
    return reader.finish(std::move(sealed_run));
}

} // namespace sluarun::slurm
