// Plays videos through, silently and fast, so that a player asks for all its segments, and says what they play.

const PLAYBACK_RATE = 16;
const STUCK_STEPS = 50; // in which a player gets nowhere, though the network is quiet
const MAX_BLOBS = 1000;
const played = new WeakMap();
const woken = new Map(); // and whether each was muted
const blobSizes = new Map(); // by address

// A player may be given a file that the page has loaded whole, and its size tells which.
intercept(URL, "createObjectURL", (original, self, args) => {
  const url = original.apply(self, args);
  if (args[0].size > 0 && blobSizes.size < MAX_BLOBS) blobSizes.set(url, args[0].size);
  return url;
});

const withoutFragment = (url) => url.split("#")[0];
const isScripted = (video) => video.currentSrc.startsWith("blob:");

/** True while a player still has something to fetch. */
async function playVideos() {
  let playing = false;
  for (const video of everywhere("video")) {
    // A player may give the element its source only once it is started, and a new source stops it again.
    if (played.get(video)?.source !== video.currentSrc) {
      played.set(video, { source: video.currentSrc });
      Object.assign(video, { muted: true, loop: false, playbackRate: PLAYBACK_RATE });
      video.play().catch(() => {});
      playing = true;
    }
    playing ||= wantsMore(video, played.get(video));
  }
  if (playing) await within(100, () => {});
  return playing;
}

function wantsMore(video, state) {
  const { buffered, duration, networkState } = video;
  const reached = buffered.length > 0 ? buffered.end(buffered.length - 1) : 0;
  const position = `${video.currentTime} ${reached}`;
  Object.assign(state, { position, stuck: position === state.position ? state.stuck + 1 : 0 });
  // A plain file is fetched whole in any case. Only a script-fed player needs the time.
  const wanting = video.readyState === 0 || isScripted(video);
  const allBuffered = reached > 0 && (reached >= duration - 0.5 || duration === Infinity);
  const hopeless = video.error || networkState === video.NETWORK_NO_SOURCE || networkState === video.NETWORK_EMPTY;
  return wanting && !allBuffered && !video.paused && !hopeless && state.stuck < STUCK_STEPS;
}

function addressesOf(video) {
  const sources = [...video.querySelectorAll("source")].map((source) => source.src);
  return [...new Set([video.currentSrc, video.src, ...sources].filter(Boolean).map(httpUrl).filter(Boolean))].map(
    withoutFragment,
  );
}

function describePlayers() {
  return [...everywhere("video")].map((video) => ({
    frame_url: withoutFragment(location.href),
    urls: addressesOf(video),
    scripted: isScripted(video),
    loaded: video.readyState > 0,
    blob_size: blobSizes.get(video.currentSrc) ?? null,
    protected: Boolean(video.mediaKeys),
  }));
}

/** Starts the players that have neither an address nor anything to show. True if there are any. */
function wakePlayers() {
  for (const video of everywhere("video")) {
    const named = !isScripted(video) && addressesOf(video).length > 0;
    if (named || video.readyState > 0 || !video.paused) continue;
    woken.set(video, video.muted);
    video.muted = true;
    video.play().catch(() => {});
  }
  return woken.size > 0;
}

function restPlayers() {
  for (const [video, muted] of woken) {
    video.pause();
    video.muted = muted;
  }
  woken.clear();
}
