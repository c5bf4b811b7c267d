"""Videos as files that play, through yt-dlp and ffmpeg."""
