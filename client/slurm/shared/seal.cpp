#include "client/slurm/shared/seal.hpp"

#include "protocol/base/base64.hpp"
#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"
#include "protocol/slurm/pack.hpp"

#include <sodium.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sluarun::slurm {
namespace {

constexpr std::size_t least_key_bytes = 32;
constexpr std::size_t nonce_bytes = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES;
constexpr std::size_t overhead = nonce_bytes + crypto_aead_xchacha20poly1305_ietf_ABYTES;

const unsigned char* bytes_of(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
}

unsigned char* room_in(std::string& text) {
    return reinterpret_cast<unsigned char*>(text.data());
}

Result<std::string> read_secret(const std::filesystem::path& file, uid_t slurm_user) {
    const auto refusal = [&](std::string_view cause) {
        return Error{formatted("the key-file {} {}", printable(file.string()), cause)};
    };
    struct stat status{};
    if (::stat(file.c_str(), &status) != 0)
        return refusal(formatted("is needed for step functions: {}", error_text(errno)));
    if (!S_ISREG(status.st_mode))
        return refusal("is not a regular file");
    if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
        return refusal("is open to other users; give it mode 600");
    if (status.st_uid != 0 && status.st_uid != slurm_user && status.st_uid != ::geteuid())
        return refusal("belongs to neither root nor SlurmUser");
    auto secret = read_file(file, mebibyte);
    if (secret && secret->size() < least_key_bytes)
        return refusal(formatted("has {} bytes; it needs {} or more random ones", secret->size(),
                                 least_key_bytes));
    return secret;
}

} // namespace

Result<SealingKey> SealingKey::load(const std::filesystem::path& file, uid_t slurm_user) {
    if (::sodium_init() < 0)
        return Error{"libsodium did not start"};
    const auto secret = read_secret(file, slurm_user);
    if (!secret)
        return secret.error();
    SealingKey key;
    static_assert(sizeof key.bytes_ == crypto_aead_xchacha20poly1305_ietf_KEYBYTES);
    ::crypto_generichash(key.bytes_.data(), key.bytes_.size(), bytes_of(*secret), secret->size(),
                         nullptr, 0);
    return key;
}

Result<std::string> SealingKey::seal(const SealedRun& sealed_run, std::string_view run) const {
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
                                                 nonce, bytes_.data());
    std::string sealed = encode_base64(box);
    if (sealed.size() > max_sealed_bytes)
        return Error{formatted("the sealed jobinfo has {} bytes, over the limit of {} KiB for a "
                               "script with step functions",
                               sealed.size(), max_sealed_bytes / kibibyte)};
    return sealed;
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
    if (::crypto_aead_xchacha20poly1305_ietf_decrypt(
            room_in(plain), nullptr, nullptr, nonce + nonce_bytes, box->size() - nonce_bytes,
            bytes_of(run), run.size(), nonce, bytes_.data()) != 0)
        return refusal;

    ByteReader reader(plain);
    SealedRun sealed_run;
    sealed_run.sluid = static_cast<Sluid>(reader.big_endian(sizeof sealed_run.sluid));
    sealed_run.jobinfo = unpack(reader);
    return reader.finish(std::move(sealed_run));
}

} // namespace sluarun::slurm
