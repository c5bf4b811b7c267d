// Plays videos through, silently and fast, so that a player asks for all its segments.

const PLAYBACK_RATE = 16;
const played = new WeakSet();

/** True while a player still has something to fetch. */
async function playVideos() {
  let playing = false;
  for (const video of everywhere("video")) {
    if (!played.has(video) && (video.currentSrc || video.src || video.querySelector("source"))) {
      played.add(video);
      Object.assign(video, { muted: true, loop: false, playbackRate: PLAYBACK_RATE });
      video.play().catch(() => {});
    }
    // A plain file is fetched whole in any case. Only a script-fed player needs the time.
    const wanting = video.readyState === 0 || video.currentSrc.startsWith("blob:");
    const { buffered, duration } = video;
    const allBuffered = buffered.length > 0 && buffered.end(buffered.length - 1) >= duration - 0.5;
    const hopeless = video.error || video.networkState === video.NETWORK_NO_SOURCE;
    playing ||= played.has(video) && wanting && !allBuffered && !video.paused && !hopeless;
  }
  if (playing) await within(100, () => {});
  return playing;
}
