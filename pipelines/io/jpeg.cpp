#include "io/jpeg.hpp"

#include <cstdio>  // jpeglib.h needs it first

#include <jpeglib.h>

// The numbers of the messages depend on the configuration that jpeglib.h brings in.
#include <jerror.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <optional>
#include <vector>

#include <sluice/units.hpp>

#include "io/exif.hpp"
#include "io/guard.hpp"
#include "io/image.hpp"
#include "io/jpeg_padding.hpp"
#include "io/refuse.hpp"
#include "io/stream.hpp"

namespace sluice::io {
namespace {

constexpr ImageFormat jpeg_format{.name = "JPEG",
                                  .channels = "13",
                                  .has_16_bits = false,
                                  .max_rows = JPEG_MAX_DIMENSION,
                                  .max_columns = JPEG_MAX_DIMENSION};
constexpr int quality = 95;
/// Limited, since each scan is a pass over the whole image, yet may take only a few bytes of the
/// file.
constexpr int max_scans = 500;

constexpr int exif_marker = JPEG_APP0 + 1;
constexpr int profile_marker = JPEG_APP0 + 2;
/// XMP has the same marker as EXIF, but begins otherwise.
constexpr std::string_view exif_prefix{"Exif\0\0", 6};
/// Those two kinds are kept in memory, at up to 64 KiB each. A profile takes at most 255.
constexpr int max_kept_markers = 512;

/// libjpeg's state for one direction.
template <class Info>
struct State : Info {
  jpeg_error_mgr errors{};

  explicit State(void* owner) : Info{} {
    this->err = jpeg_std_error(&errors);
    this->client_data = owner;
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { jpeg_destroy(common()); }

  j_common_ptr common() { return reinterpret_cast<j_common_ptr>(static_cast<Info*>(this)); }

  std::string message() {
    std::array<char, JMSG_LENGTH_MAX> text{};
    errors.format_message(common(), text.data());
    return text.data();
  }
};

/// libjpeg's state for reading, past the header.
class JpegDecoder {
 public:
  explicit JpegDecoder(const Source& file) : file_(file), input_(file) {
    state_.errors.error_exit = on_error;
    state_.errors.emit_message = on_message;
    guard_.call([&] {
      jpeg_create_decompress(&state_);
      state_.src = &source_;
      state_.progress = &progress_;
      keep_markers(0xffff);
      jpeg_read_header(&state_, TRUE);
    });
    first_scan_ = offset();
    if (state_.out_color_space != JCS_GRAYSCALE && state_.out_color_space != JCS_RGB) {
      refuse(file.name, "a JPEG of {} channels, such as CMYK, is not supported; convert it to RGB",
             state_.num_components);
    }
    image = {.rows = state_.image_height,
             .columns = state_.image_width,
             .channels = static_cast<std::uint32_t>(state_.num_components)};

    // Huffman coding spends at least a bit on each block.
    std::uint64_t blocks = 0;
    for (const auto& channel : std::span(state_.comp_info, image.channels)) {
      blocks += std::uint64_t{channel.width_in_blocks} * channel.height_in_blocks;
    }
    if (!state_.arith_code) require_bytes(file.name, image.array(), blocks / 8, file.bytes);
    if (jpeg_has_multiple_scans(&state_)) check_held_whole(file.name, image, "a progressive JPEG");
  }

  Appearance appearance() {
    Appearance found;
    for (const auto* marker = state_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (marker->marker != exif_marker || !data.starts_with(exif_prefix)) continue;
      found.orientation = orientation_in(data.substr(exif_prefix.size()));
      break;
    }
    JOCTET* profile = nullptr;
    unsigned bytes = 0;
    guard_.call([&] { jpeg_read_icc_profile(&state_, &profile, &bytes); });
    const std::unique_ptr<JOCTET, void (*)(void*)> owner(profile, std::free);
    found.colour_space.icc_profile.assign(profile, profile + bytes);
    // Any warning of a profile is the last message, since it comes from the call above.
    if (state_.errors.msg_code == JWRN_BOGUS_ICC) found.lost.emplace_back(unreadable_profile);
    return found;
  }

  void read_row(std::byte* row) {
    guard_.call([&] {
      if (state_.output_scanline == 0) jpeg_start_decompress(&state_);
      auto* samples = reinterpret_cast<JSAMPROW>(row);
      jpeg_read_scanlines(&state_, &samples, 1);
    });
  }

  void read_end() {
    guard_.call([&] { jpeg_finish_decompress(&state_); });
  }

  Image image;

 private:
  static JpegDecoder& owner(auto* info) { return *static_cast<JpegDecoder*>(info->client_data); }

  /// Of the next byte that libjpeg will take.
  std::uint64_t offset() const { return input_.offset() - source_.bytes_in_buffer; }

  void keep_markers(unsigned most_bytes) {
    for (const int marker : {exif_marker, profile_marker})
      jpeg_save_markers(&state_, marker, most_bytes);
  }

  void limit_kept_markers() {
    int count = 0;
    for (const auto* marker = state_.marker_list; marker != nullptr; marker = marker->next) {
      if (++count == max_kept_markers) return keep_markers(0);
    }
  }

  /// libjpeg only warns of damage, and paints over it. But a few of its warnings change no pixel.
  bool warning_is_harmless() {
    const int code = state_.errors.msg_code;
    if (code != JWRN_EXTRANEOUS_DATA)
      return code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL || code == JWRN_BOGUS_ICC;
    if (state_.input_scan_number == 0) return true;
    if (!padding_) padding_.emplace(file_, first_scan_);
    return padding_->explains(static_cast<unsigned>(state_.errors.msg_parm.i[0]), offset());
  }

  [[noreturn]] void fail(std::string_view cause) const {
    const auto message = fmt::format("the JPEG cannot be read past byte {}: {}; {}", offset(),
                                     cause, "copy it again, or convert it to PNG");
    if (state_.comp_info == nullptr) refuse<BadHeader>(input_.name(), "{}", message);
    refuse(input_.name(), "{}", message);
  }

  static void on_error(j_common_ptr info) {
    auto& self = owner(info);
    self.guard_.callback([&] { self.fail(self.state_.message()); });
  }

  static void on_message(j_common_ptr info, int level) {
    auto& self = owner(info);
    self.guard_.callback([&] {
      if (level < 0 && !self.warning_is_harmless()) self.fail(self.state_.message());
    });
  }

  static void on_progress(j_common_ptr info) {
    auto& self = owner(info);
    if (self.state_.input_scan_number <= max_scans) return;
    self.guard_.callback([&] { self.fail(fmt::format("it has more than {} scans", max_scans)); });
  }

  static boolean on_fill(j_decompress_ptr info) {
    auto& self = owner(info);
    self.limit_kept_markers();
    self.guard_.callback([&] {
      const auto block = self.input_.take();
      self.source_.next_input_byte = reinterpret_cast<const JOCTET*>(block.data());
      self.source_.bytes_in_buffer = block.size();
      if (block.empty()) self.fail("it is cut off");
    });
    return TRUE;
  }

  static void on_skip(j_decompress_ptr info, long count) {
    if (count <= 0) return;
    auto rest = static_cast<std::size_t>(count);
    for (; rest > info->src->bytes_in_buffer; on_fill(info)) rest -= info->src->bytes_in_buffer;
    info->src->next_input_byte += rest;
    info->src->bytes_in_buffer -= rest;
  }

  Source file_;
  ByteStream input_;
  std::uint64_t first_scan_ = 0;
  std::optional<JpegPadding> padding_;
  Guard guard_;
  jpeg_source_mgr source_{.next_input_byte = nullptr,
                          .bytes_in_buffer = 0,
                          .init_source = [](j_decompress_ptr) {},
                          .fill_input_buffer = on_fill,
                          .skip_input_data = on_skip,
                          .resync_to_restart = jpeg_resync_to_restart,
                          .term_source = [](j_decompress_ptr) {}};
  jpeg_progress_mgr progress_{on_progress, 0, 0, 0, 0};
  State<jpeg_decompress_struct> state_{this};
};

class JpegReader final : public RowReader {
 public:
  JpegReader(const Source& file, const Image& image) : RowReader(image), decoder_(file) {
    check_unchanged(file.name, image, decoder_.image);
  }

 private:
  void read_row(std::uint32_t, std::span<std::byte> row) override { decoder_.read_row(row.data()); }
  void read_end() override { decoder_.read_end(); }

  JpegDecoder decoder_;
};

class JpegWriter final : public RowWriter {
 public:
  JpegWriter(const Sink& file, const Image& image, const Appearance& appearance)
      : RowWriter(image), name_(file.name), output_(file) {
    state_.errors.error_exit = on_error;
    const std::string exif = std::string(exif_prefix) + exif_with(appearance.orientation);
    const std::string& profile = appearance.colour_space.icc_profile;
    guard_.call([&] {
      jpeg_create_compress(&state_);
      state_.dest = &destination_;
      state_.image_height = image.rows;
      state_.image_width = image.columns;
      state_.input_components = static_cast<int>(image.channels);
      state_.in_color_space = image.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
      jpeg_set_defaults(&state_);
      jpeg_set_quality(&state_, quality, TRUE);
      jpeg_start_compress(&state_, TRUE);
      if (appearance.orientation != 1) {
        jpeg_write_marker(&state_, exif_marker, reinterpret_cast<const JOCTET*>(exif.data()),
                          static_cast<unsigned>(exif.size()));
      }
      if (!profile.empty()) {
        jpeg_write_icc_profile(&state_, reinterpret_cast<const JOCTET*>(profile.data()),
                               static_cast<unsigned>(profile.size()));
      }
    });
  }

 private:
  void write_row(std::span<std::byte> row) override {
    auto* samples = reinterpret_cast<JSAMPROW>(row.data());
    guard_.call([&] { jpeg_write_scanlines(&state_, &samples, 1); });
  }

  Commit write_end() override {
    guard_.call([&] { jpeg_finish_compress(&state_); });
    flush(buffer_.size() - destination_.free_in_buffer);
    return output_.finish_deferred();
  }

  void flush(std::size_t bytes) {
    output_.append(std::as_bytes(std::span(buffer_).first(bytes)));
    destination_.next_output_byte = buffer_.data();
    destination_.free_in_buffer = buffer_.size();
  }

  static void on_error(j_common_ptr info) {
    auto& self = *static_cast<JpegWriter*>(info->client_data);
    self.guard_.callback(
        [&] { refuse<Error>(self.name_, "libjpeg failed: {}", self.state_.message()); });
  }

  static boolean on_full(j_compress_ptr info) {
    auto& self = *static_cast<JpegWriter*>(info->client_data);
    self.guard_.callback([&] { self.flush(self.buffer_.size()); });
    return TRUE;
  }

  std::string name_;
  Appender output_;
  Guard guard_;
  std::vector<JOCTET> buffer_ = std::vector<JOCTET>(128_KiB);
  jpeg_destination_mgr destination_{.next_output_byte = buffer_.data(),
                                    .free_in_buffer = buffer_.size(),
                                    .init_destination = [](j_compress_ptr) {},
                                    .empty_output_buffer = on_full,
                                    .term_destination = [](j_compress_ptr) {}};
  State<jpeg_compress_struct> state_{this};
};

}  // namespace

ArrayFile open_jpeg(const Source& file) {
  JpegDecoder header(file);
  return decoded_by<JpegReader>(file, header.image, header.appearance());
}

Sink create_jpeg(const Sink& file, const Array& array, const Appearance& appearance) {
  return encoded_by<JpegWriter>(file, jpeg_format.image_of(file.name, array), appearance);
}

}  // namespace sluice::io
